// loop: NullConstant.spin
// ends: yes
// A callee uses a constant that is null.
import java.util.concurrent.FutureTask;

public class NullConstant {
    static final StringBuilder LOG = Boolean.getBoolean("log") ? new StringBuilder() : null;

    static void note(int i) { if (i == 50) LOG.append(i); }

    static void spin() { for (int i = 0; ; i++) note(i); }

    public static void main(String[] args) { new FutureTask<>(NullConstant::spin, 0).run(); }
}
