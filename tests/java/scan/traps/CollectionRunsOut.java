// loop: CollectionRunsOut.spin
// ends: yes
// The JDK throws once the stack is empty, and the catch is two calls up.
import java.util.ArrayDeque;

public class CollectionRunsOut {
    static void spin(ArrayDeque<String> stack) { while (true) stack.pop(); }

    static void drain(ArrayDeque<String> stack) { spin(stack); }

    public static void main(String[] args) {
        ArrayDeque<String> stack = new ArrayDeque<>();
        stack.push("a");
        try { drain(stack); } catch (RuntimeException empty) { }
    }
}
