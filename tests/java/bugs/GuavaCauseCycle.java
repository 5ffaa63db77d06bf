// verdict: infinite
// loop: com.google.common.base.Throwables.getRootCause
// ends: no
// jars: guava-22.0.jar
// report: https://github.com/google/guava/issues/2866
// Each of two exceptions is the cause of the other, so the chain has no root.
import com.google.common.base.Throwables;
import java.io.IOException;

public class GuavaCauseCycle {
    public static void main(String[] args) {
        IOException reset = new IOException("connection reset");
        IllegalStateException rollback = new IllegalStateException("rollback failed", reset);
        reset.initCause(rollback);
        System.out.println(Throwables.getRootCause(rollback));
    }
}
