// loop: ConcatOfStaleView.spin
// ends: yes
// Appending an object runs a toString of the JDK's, which throws for a view whose list has changed.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;

public class ConcatOfStaleView {
    static void spin(Object view) { while (true) new StringBuilder().append(view); }

    public static void main(String[] args) {
        List<String> all = new ArrayList<>();
        List<String> view = all.subList(0, 0);
        all.add("late");
        new FutureTask<>(() -> spin(view), 0).run();
    }
}
