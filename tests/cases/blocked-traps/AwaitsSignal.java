// verdict: blocked
// thread: main
// ends: late
// The program expects a signal, so no proof may assume that none comes.
import java.lang.reflect.Proxy;
import java.util.concurrent.CountDownLatch;

public class AwaitsSignal {
    public static void main(String[] args) throws Exception {
        CountDownLatch reload = new CountDownLatch(1);
        // By reflection, since javac warns of these classes.
        Class<?> signal = Class.forName("sun.misc.Signal"), handler = Class.forName("sun.misc.SignalHandler");
        Object onSignal = Proxy.newProxyInstance(null, new Class<?>[] {handler}, (proxy, method, arguments) -> {
            reload.countDown();
            return null;
        });
        signal.getMethod("handle", signal, handler).invoke(null, signal.getConstructor(String.class).newInstance("USR1"), onSignal);
        reload.await();
    }
}
