// loop: WitnessOfPooledObjects.spin
// ends: yes
// inputs: all
// A hang takes three objects of a class whose factory keeps two.
public class WitnessOfPooledObjects {
    private static final WitnessOfPooledObjects[] POOL = new WitnessOfPooledObjects[2];

    private WitnessOfPooledObjects() { }

    static WitnessOfPooledObjects of(int side) {
        if (POOL[side] == null) POOL[side] = new WitnessOfPooledObjects();
        return POOL[side];
    }

    public static void spin(WitnessOfPooledObjects a, WitnessOfPooledObjects b, WitnessOfPooledObjects c) {
        if (a == null || b == null || c == null) return;
        while (a != b && b != c && a != c) { }
    }

    public static void main(String[] args) {
        for (int sides = 0; sides < 8; sides++) spin(of(sides & 1), of(sides >> 1 & 1), of(sides >> 2));
    }
}
