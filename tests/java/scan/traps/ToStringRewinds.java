// loop: ToStringRewinds.spin
// ends: no
// The JDK calls a scanned toString, which resets the counter.
public class ToStringRewinds {
    static int position;

    static class Label {
        @Override
        public String toString() {
            position = 0;
            return "label";
        }
    }

    static void spin(Label label) { for (position = 0; position < 10; position++) String.valueOf(label); }

    public static void main(String[] args) throws Exception {
        spin(new Label());
    }
}
