// loop: RetriesBrokenClass.spin
// ends: no
// Each lap fails to initialise a class, and a catch of Throwable tries again.
public class RetriesBrokenClass {
    static class Broken {
        static int value;

        static { if (value == 0) throw new IllegalStateException(); }
    }

    static void spin() {
        for (int i = 0; i < 3; ) {
            try {
                Broken.value = 1;
                i++;
            } catch (Throwable again) { }
        }
    }

    public static void main(String[] args) { spin(); }
}
