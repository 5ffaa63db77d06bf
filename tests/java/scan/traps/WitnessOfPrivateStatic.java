// loop: WitnessOfPrivateStatic.spin
// ends: yes
// inputs: all
// A hang takes a value that the private static field never has.
public class WitnessOfPrivateStatic {
    private static int stride = Math.max(1, Integer.getInteger("stride", 1) % 5);

    static void spin() { for (int at = 0; at < 10; ) at += stride; }

    public static void main(String[] args) { spin(); }
}
