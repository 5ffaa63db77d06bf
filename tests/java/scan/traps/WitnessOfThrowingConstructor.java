// loop: WitnessOfThrowingConstructor.spin
// ends: yes
// inputs: all
// A hang takes an object of a class whose constructor always throws.
public class WitnessOfThrowingConstructor {
    WitnessOfThrowingConstructor() { throw new AssertionError(); }

    public static void spin(WitnessOfThrowingConstructor it) { while (it != null) { } }

    public static void main(String[] args) { spin(null); }
}
