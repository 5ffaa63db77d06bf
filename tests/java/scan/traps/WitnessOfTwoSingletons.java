// loop: WitnessOfTwoSingletons.spin
// ends: yes
// inputs: all
// A hang takes two objects of a class that makes only one.
public class WitnessOfTwoSingletons {
    static final class Only {
        static final Only INSTANCE = new Only();

        private Only() { }
    }

    static void spin(Only first, Only second) {
        if (first == null || second == null) return;
        while (first != second) { }
    }

    public static void main(String[] args) throws Exception {
        spin(Only.INSTANCE, Only.INSTANCE);
    }
}
