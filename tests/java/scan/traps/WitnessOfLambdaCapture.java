// loop: WitnessOfLambdaCapture.lambda$walker$0
// ends: yes
// inputs: all
// A hang takes a captured value that the lambda is never given.
public class WitnessOfLambdaCapture {
    static Runnable walker(boolean fast) {
        int stride = fast ? 2 : 1;
        return () -> { for (int at = 0; at < 10; ) at += stride; };
    }

    public static void main(String[] args) {
        walker(true).run();
        walker(false).run();
    }
}
