// loop: WitnessOfThreeSides.spin
// ends: yes
// inputs: all
// A hang takes three distinct objects of an enum that has two. main tries every input.
public class WitnessOfThreeSides {
    enum Side { LEFT, RIGHT }

    public static void spin(Side a, Side b, Side c) {
        if (a == null || b == null || c == null) return;
        while (a != b && b != c && a != c) { }
    }

    public static void main(String[] args) {
        for (Side a : Side.values()) for (Side b : Side.values()) for (Side c : Side.values()) spin(a, b, c);
    }
}
