// ends: late
import java.io.RandomAccessFile;
import java.nio.channels.FileLock;

/** Locks the jar that it runs from, and counts towards an exception whose class is still in there. */
public class LockedJar {
    static final class GivingUp extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    static FileLock lock;

    static void check(long lap) {
        if (lap > 1L << 50) {
            throw new GivingUp();
        }
    }

    public static void main(String[] args) throws Exception {
        lock = new RandomAccessFile(System.getProperty("java.class.path"), "rw").getChannel().lock();
        for (long lap = 0; ; lap++) {
            check(lap);
        }
    }
}
