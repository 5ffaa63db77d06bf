// ends: no
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.locks.LockSupport;

/** Spins in the way that its argument names, with a secret text and number wherever a finding could show a value. */
public class Secrets {
    static final String TEXT = "swordfish";
    static final int NUMBER = 7391462;

    static volatile int gate = NUMBER;

    static final class Account {
        final String owner;
        final Long pin;
        final double balance;
        Account next = this;

        Account(int serial) {
            owner = TEXT + serial;
            pin = 10L * NUMBER + serial;
            balance = NUMBER + 0.25;
        }
    }

    public static void main(String[] args) throws IOException {
        Thread.currentThread().setName("serving " + TEXT);
        try {
            switch (args[0]) {
                case "ring" -> find(ring(), NUMBER);
                case "retry" -> retry(TEXT);
                case "stream" -> drain(new ByteArrayInputStream(new byte[NUMBER], NUMBER, 0), NUMBER);
                case "poll" -> poll();
                case "wrap" -> wrap(6, NUMBER * 1_000_000_000_000L);
                case "count" -> count(NUMBER * 1_000_000_000_000L + 500_000_000_000L);
                case "drift" -> drift(NUMBER);
                default -> throw new IllegalArgumentException(args[0]);
            }
        } catch (Error thrown) {
            thrown.printStackTrace(System.out);
        }
    }

    static Account ring() {
        Account first = new Account(1);
        first.next = new Account(2);
        first.next.next = first;
        return first;
    }

    static void find(Account account, int wanted) {
        // The page would show this line: swordfish 7391462
        while (!account.owner.equals(TEXT) && account.pin != wanted && account.balance != NUMBER) {
            account = account.next;
        }
    }

    static int retry(String text) {
        while (true) {
            try {
                return Integer.parseInt(text);
            } catch (NumberFormatException again) {
                Thread.onSpinWait();
            }
        }
    }

    static void drain(InputStream in, long left) throws IOException {
        while (left > 0) {
            left -= in.skip(left);
        }
    }

    static void poll() {
        Thread other = new Thread(() -> {
            while (gate != 0) {
                LockSupport.park();
            }
        }, "guarding " + TEXT);
        other.setDaemon(true);
        other.start();
        while (gate != 0) {
            Thread.onSpinWait();
        }
    }

    static void wrap(int x, long y) {
        while (x != 3 && y > 0) {
            x = (x * x + 2) % 10;
            y++;
        }
    }

    static long count(long end) {
        long hash = 1;
        for (long i = 0; i < end; i++) {
            hash = hash * 31 + i;
        }
        return hash;
    }

    static void drift(int wanted) {
        long state = 1;
        while (state != wanted) {
            state = state * 6364136223846793005L + 1442695040888963407L;
        }
    }
}
