// loop: ProxyThrows.spin
// ends: yes
// The interface is implemented by a proxy, whose handler throws.
import java.lang.reflect.Proxy;
import java.util.concurrent.FutureTask;

public class ProxyThrows {
    interface Job { void work(); }

    static void spin(Job job) { while (true) job.work(); }

    public static void main(String[] args) {
        Job job = (Job) Proxy.newProxyInstance(Job.class.getClassLoader(), new Class<?>[] {Job.class}, (self, method, given) -> {
            throw new IllegalStateException();
        });
        new FutureTask<>(() -> spin(job), 0).run();
    }
}
