// loop: CallbackThrows.spin
// ends: yes
// The JDK calls a lambda that was made elsewhere, and that throws.
import java.util.List;
import java.util.function.Consumer;

public class CallbackThrows {
    static int left = 100;
    static final List<String> TEXTS = List.of("text");
    static final Consumer<String> TASK = text -> {
        if (--left == 0) throw new IllegalStateException(text);
    };

    static void spin() { while (true) TEXTS.forEach(TASK); }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(CallbackThrows::spin);
        thread.start();
        thread.join();
    }
}
