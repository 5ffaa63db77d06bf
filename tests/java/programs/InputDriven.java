// ends: no
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Does what the first word of its input says. The input is the file that it is given, or else standard input. */
public class InputDriven {
    static boolean neverSet;

    public static void main(String[] args) throws Exception {
        byte[] input = args.length == 0 ? System.in.readAllBytes() : Files.readAllBytes(Path.of(args[0]));
        switch (new String(input, StandardCharsets.UTF_8).split(" ")[0]) {
            case "toggle" -> toggle(1);
            case "flag" -> {
                Thread other = new Thread(InputDriven::sleep);
                other.setDaemon(true);
                other.start();
                awaitFlag();
            }
            case "slow" -> spinFor(2);
            case "late" -> {
                spinFor(1);
                toggle(1);
            }
            case "wait" -> spinFor(1000);
            case "crash" -> {
                System.err.println("starting");
                throw new IllegalStateException("bad \u001b[2J length " + input.length);
            }
            case "exit" -> System.exit(77);
            default -> System.out.println("fine");
        }
    }

    static void toggle(int value) {
        while (value != 0) {
            value = -value;
        }
    }

    static void awaitFlag() {
        while (!neverSet) {
            Thread.onSpinWait();
        }
    }

    static void spinFor(long seconds) {
        long end = System.nanoTime() + seconds * 1_000_000_000;
        while (System.nanoTime() < end) {
            Thread.onSpinWait();
        }
    }

    static void sleep() {
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }
}
