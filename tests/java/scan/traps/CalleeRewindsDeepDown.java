// loop: CalleeRewindsDeepDown.spin
// ends: no
// Six calls down, a callee resets the counter.
public class CalleeRewindsDeepDown {
    static int position;

    static void first() { second(); }
    static void second() { third(); }
    static void third() { fourth(); }
    static void fourth() { fifth(); }
    static void fifth() { sixth(); }
    static void sixth() { position = 0; }

    static void spin() { for (position = 0; position < 10; position++) first(); }

    public static void main(String[] args) throws Exception {
        spin();
    }
}
