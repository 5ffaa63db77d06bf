// ends: yes
// Learns the fate of each generated loop from its twin, and then runs the loop slowly, until hangproof throws it out.
// The agent is told to ignore the main thread.
import java.lang.reflect.InvocationTargetException;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.zip.CRC32;

public class Fates {
    private static final long FUEL = 20_000;
    /** A loop that ends sooner would be gone before its check. */
    private static final long FEWEST_LAPS = 1_000;
    /** A loop that runs on can refute no verdict. One in so many is judged, to show that such loops are proved. */
    private static final int SHARE_OF_HANGS = 4;
    private static final byte[] BALLAST = new byte[1 << 25];

    private static long laps;

    // The test puts the loops here.

    static boolean isOutOfFuel(long lap) {
        laps = lap;
        return lap == FUEL;
    }

    /** Keeps the thread busy for about a millisecond, in one step. */
    static void dawdle() {
        new CRC32().update(BALLAST, 0, BALLAST.length);
    }

    static void fill(Collection<String> collection, int count, String... items) {
        for (int round = 0; round < count; round++) {
            Collections.addAll(collection, items);
        }
    }

    /** A loop may end by an exception. */
    private static void run(String method) {
        try {
            Fates.class.getDeclaredMethod(method).invoke(null);
        } catch (ReflectiveOperationException ended) {
            if (!(ended instanceof InvocationTargetException) || ended.getCause() instanceof VirtualMachineError) {
                ended.printStackTrace();
                System.exit(1);
            }
        }
    }

    public static void main(String[] args) throws InterruptedException {
        dawdle();
        for (int seed = Integer.parseInt(args[0]); seed < Integer.parseInt(args[1]); seed++) {
            laps = 0;
            run("twin" + seed);
            System.out.println((laps < FUEL ? "ends " : "runs on ") + seed);
            if (laps < FUEL ? laps >= FEWEST_LAPS : seed % SHARE_OF_HANGS == 0) {
                String loop = "loop" + seed;
                Thread judged = new Thread(() -> run(loop), loop);
                judged.start();
                judged.join();
            }
            System.out.println("left " + seed);
        }
    }
}
