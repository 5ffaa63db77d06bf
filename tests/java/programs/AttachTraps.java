// ends: late
// flags: -XX:TieredStopAtLevel=1
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.function.IntFunction;

/** Runs the loop that its argument names. Each one ends, though not soon, but for the last two. */
public class AttachTraps {
    static final long LATE = 1L << 50;

    static int zero(int ignored) {
        return 0;
    }

    static IntFunction<Object> box() {
        return Integer::valueOf;
    }

    /** The class of {@code other} also calls {@code Integer.valueOf}. */
    static void boxingLambda() {
        box();
        IntFunction<Object> other = AttachTraps::zero;
        other.apply(1);
        System.out.println("ready");
        long laps = 0;
        while ((Integer) box().apply(1) == 0 || ++laps != LATE) {
            continue;
        }
    }

    /** The thread is nearly always inside a read, but never one of the stream that has ended. */
    static void secondStream(InputStream full, InputStream empty) throws IOException {
        System.out.println("ready");
        InputStream in = full;
        long bytes = 0;
        while (bytes != LATE) {
            if (in.read() < 0) {
                in = empty;
            } else {
                bytes++;
            }
        }
    }

    static void fallingOffset(InputStream empty, byte[] buffer) throws IOException {
        System.out.println("ready");
        int offset = buffer.length - 1;
        while (true) {
            offset += empty.read(buffer, offset, 1);
        }
    }

    /** A read of no bytes gives 0, even at the end. */
    static void fallingLength(InputStream empty, byte[] buffer) throws IOException {
        System.out.println("ready");
        long laps = 0;
        while (empty.read(buffer, 0, ++laps == LATE ? 0 : 1) != 0) {
            continue;
        }
    }

    /** The thread is often inside a native that has cleared the flag, and is making its exception. */
    static synchronized void interrupted(boolean waits) {
        System.out.println("ready");
        Thread.currentThread().interrupt();
        long failures = 0;
        while (failures != LATE) {
            try {
                if (waits) {
                    AttachTraps.class.wait();
                } else {
                    Thread.sleep(100);
                }
            } catch (InterruptedException interruption) {
                failures++;
                Thread.currentThread().interrupt();
            }
        }
    }

    static void wrongRange(OutputStream out, byte[] data) throws IOException {
        System.out.println("ready");
        boolean isSent = false;
        long failures = 0;
        while (failures != LATE) {
            try {
                if (!isSent) {
                    out.write(data, -1, 1);
                    isSent = true;
                }
            } catch (IndexOutOfBoundsException wrong) {
                failures++;
            }
        }
    }

    static synchronized void waitsForEver() throws InterruptedException {
        System.out.println("ready");
        while (true) {
            AttachTraps.class.wait();
        }
    }

    static void atTheEnd(InputStream empty, byte[] buffer) throws IOException {
        System.out.println("ready");
        while (empty.read(buffer, 0, buffer.length) != 0) {
            continue;
        }
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        try (InputStream full = new FileInputStream("/dev/zero"); InputStream empty = new FileInputStream("/dev/null")) {
            switch (args[0]) {
                case "boxingLambda" -> boxingLambda();
                case "secondStream" -> secondStream(full, empty);
                case "fallingOffset" -> fallingOffset(empty, new byte[100_000_000]);
                case "fallingLength" -> fallingLength(empty, new byte[1]);
                case "interrupted" -> interrupted(args.length > 1);
                case "wrongRange" -> wrongRange(new FileOutputStream("/dev/null"), new byte[1]);
                case "waitsForEver" -> waitsForEver();
                case "atTheEnd" -> atTheEnd(empty, new byte[16]);
                default -> throw new IllegalArgumentException(args[0]);
            }
        }
    }
}
