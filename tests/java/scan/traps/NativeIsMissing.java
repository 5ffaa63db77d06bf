// loop: NativeIsMissing.spin
// ends: yes
// The callee is native, and has no code.
import java.util.concurrent.FutureTask;

public class NativeIsMissing {
    static native void work();

    static void spin() { while (true) work(); }

    public static void main(String[] args) { new FutureTask<>(NativeIsMissing::spin, 0).run(); }
}
