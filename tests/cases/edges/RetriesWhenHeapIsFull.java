// verdict: infinite|unknown
// loop: RetriesWhenHeapIsFull.spin
// ends: no
// flags: -Xmx32m
// Its count would need more memory than there is, and a callee swallows each failure without naming it.
import java.util.ArrayList;
import java.util.List;

public class RetriesWhenHeapIsFull {
    static long hash;

    static boolean tryAdd(List<int[]> blocks) {
        try {
            return blocks.add(new int[8]);
        } catch (Throwable any) {
            return false;
        }
    }

    static void spin(List<int[]> blocks) {
        for (int added = 0; added < 10_000_000; ) {
            for (int i = 0; i < 3_000; i++) hash = hash * 31 + i * hash;
            if (tryAdd(blocks)) added++;
        }
    }

    public static void main(String[] args) {
        spin(new ArrayList<>());
    }
}
