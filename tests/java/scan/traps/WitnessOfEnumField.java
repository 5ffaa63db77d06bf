// loop: WitnessOfEnumField.spin
// ends: yes
// inputs: all
// A hang takes a stride of zero, which no constant of the enum has.
public class WitnessOfEnumField {
    enum Pace {
        SLOW(1), FAST(2);

        final int stride;

        Pace(int stride) { this.stride = stride; }
    }

    static void spin(Pace pace) { for (int at = 0; at < 10; ) at += pace.stride; }

    public static void main(String[] args) throws Exception {
        for (Pace pace : Pace.values()) spin(pace);
    }
}
