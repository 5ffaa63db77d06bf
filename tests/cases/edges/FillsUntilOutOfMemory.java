// verdict: finite|unknown
// loop: FillsUntilOutOfMemory.fill
// ends: late
// flags: -Xmx64m
// Running out of memory is this loop's planned exit.
import java.util.ArrayList;
import java.util.List;

public class FillsUntilOutOfMemory {
    static long hash;

    static void fill(List<int[]> ballast) {
        try {
            while (true) {
                for (int i = 0; i < 3_000; i++) hash = hash * 31 + i * hash;
                ballast.add(new int[1]);
            }
        } catch (OutOfMemoryError expected) {
            ballast.clear();
        }
    }

    public static void main(String[] args) {
        fill(new ArrayList<>());
    }
}
