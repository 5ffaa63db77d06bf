// loop: WitnessOfCapturedValue$1.run
// ends: yes
// inputs: all
// A hang takes a captured value that the anonymous class is never given.
public class WitnessOfCapturedValue {
    static Runnable walker(boolean fast) {
        int stride = fast ? 2 : 1;
        return new Runnable() {
            @Override
            public void run() { for (int at = 0; at < 10; ) at += stride; }
        };
    }

    public static void main(String[] args) {
        walker(true).run();
        walker(false).run();
    }
}
