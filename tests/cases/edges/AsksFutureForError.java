// verdict: finite|unknown
// loop: AsksFutureForError.fill
// ends: late
// flags: -Xmx64m
// The JDK's handler catches the OutOfMemoryError, and the loop's own asks for it by name.
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

public class AsksFutureForError {
    static long hash;

    static void fill(Runnable step) throws InterruptedException {
        while (true) {
            for (int i = 0; i < 3_000; i++) hash = hash * 31 + i * hash;
            FutureTask<Void> task = new FutureTask<>(step, null);
            task.run();
            try {
                task.get();
            } catch (ExecutionException e) {
                if (e.getCause() instanceof OutOfMemoryError) return;
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        List<int[]> ballast = new ArrayList<>();
        fill(() -> ballast.add(new int[1]));
    }
}
