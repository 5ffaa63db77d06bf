// loop: WitnessOfOverridden$Base.spin
// ends: yes
// inputs: all
// A hang takes a final field's value that the only subclass never passes.
public class WitnessOfOverridden {
    abstract static sealed class Base permits Only {
        final int stride;

        Base(int stride) { this.stride = stride; }

        void spin() { for (int at = 0; at < 10; ) at += stride; }
    }

    static final class Only extends Base { Only() { super(1); } }

    public static void main(String[] args) { new Only().spin(); }
}
