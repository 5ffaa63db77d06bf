// verdict: infinite
// loop: MakesArraysWithoutBoxes.spin
// ends: no
// It makes arrays of primitives whose wrapper classes nothing has initialised.

public class MakesArraysWithoutBoxes {
    static Object kept;

    static void spin() {
        while (true) kept = new Object[] {new long[2], new short[2], new float[1][1]};
    }

    public static void main(String[] args) { spin(); }
}
