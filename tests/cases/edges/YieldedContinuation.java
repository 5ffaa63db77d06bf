// verdict: waiting|stuck
// loop: YieldedContinuation.spin
// ends: yes
// java: 21
// flags: --add-exports=java.base/jdk.internal.vm=ALL-UNNAMED
// A generator's frames hold the loop's state while it has yielded, and no heap walk shows them.
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;

public class YieldedContinuation {
    static final AtomicReference<AtomicBoolean> HAND_OVER = new AtomicReference<>();

    static void spin(AtomicBoolean done) {
        while (!done.get()) { }
    }

    public static void main(String[] args) throws Exception {
        Class<?> type = Class.forName("jdk.internal.vm.Continuation");
        Class<?> scopeType = Class.forName("jdk.internal.vm.ContinuationScope");
        Object scope = scopeType.getConstructor(String.class).newInstance("generator");
        Method run = type.getMethod("run"), pause = type.getMethod("yield", scopeType);
        Runnable body = () -> {
            AtomicBoolean done = HAND_OVER.getAndSet(null);
            try {
                pause.invoke(null, scope);
            } catch (ReflectiveOperationException e) { throw new AssertionError(e); }
            done.set(true);
        };
        Object generator = type.getConstructor(scopeType, Runnable.class).newInstance(scope, body);
        AtomicBoolean done = new AtomicBoolean();
        HAND_OVER.set(done);
        run.invoke(generator);
        new Thread(() -> {
            try {
                Thread.sleep(2_500);
                run.invoke(generator);
            } catch (Exception e) { throw new AssertionError(e); }
        }).start();
        spin(done);
    }
}
