// verdict: finite|unknown
// loop: CallerAwaitsFullHeap.fill
// ends: yes
// flags: -Xmx64m
// The usual way to force a collection: the caller waits for the heap to be full.
import java.util.LinkedList;
import java.util.List;

public class CallerAwaitsFullHeap {
    static void fill(byte[] ballast) {
        List<long[]> kept = new LinkedList<>();
        while (true) {
            System.arraycopy(ballast, 0, ballast, 1, ballast.length - 1);
            kept.add(new long[256]);
        }
    }

    public static void main(String[] args) {
        try {
            fill(new byte[1 << 22]);
        } catch (OutOfMemoryError e) {
            System.out.println("full");
        }
    }
}
