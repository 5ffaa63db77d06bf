// loop: InheritsFromJdk.spin
// ends: yes
// The interface's only implementation is inherited from the JDK, and throws.
import java.util.ArrayDeque;
import java.util.concurrent.FutureTask;

public class InheritsFromJdk {
    interface Source { Object pop(); }

    @SuppressWarnings("serial")
    static class Pile extends ArrayDeque<Object> implements Source { }

    static void spin(Source source) { while (true) source.pop(); }

    public static void main(String[] args) { new FutureTask<>(() -> spin(new Pile()), 0).run(); }
}
