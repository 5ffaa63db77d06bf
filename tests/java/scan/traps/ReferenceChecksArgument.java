// loop: ReferenceChecksArgument.spin
// ends: yes
// The code that the JVM makes for a method reference unboxes a null.
import java.util.function.Consumer;
import java.util.concurrent.FutureTask;

public class ReferenceChecksArgument {
    static int total;

    static void add(int amount) { total += amount; }

    static void spin(Consumer<Integer> sink) { for (int i = 0; ; i++) sink.accept(i < 100 ? Integer.valueOf(i) : null); }

    public static void main(String[] args) { new FutureTask<>(() -> spin(ReferenceChecksArgument::add), 0).run(); }
}
