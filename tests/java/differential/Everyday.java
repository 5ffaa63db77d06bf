import java.io.BufferedWriter;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.FileWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Calendar;
import java.util.GregorianCalendar;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.ThreadLocalRandom;
import java.util.zip.Adler32;
import java.util.zip.CRC32;
import java.util.zip.Checksum;

/** Random numbers, calendars, checksums, writers and files that are missing. */
final class Everyday {
    private static final int FAR = Effects.FAR;

    private Everyday() {}

    public static void main(String[] args) throws IOException {
        chance();
        calendars();
        checksums();
        writers();
        missingFiles();
    }

    private static void chance() {
        Random random = new Random();
        SplittableRandom split = new SplittableRandom();
        Effects.spin("infinite", "ranges of integers", lap -> random.nextInt(6) < 6 && split.nextInt(3, 9) > 2
                && ThreadLocalRandom.current().nextLong(5) >= 0);
        Effects.spin("infinite", "ranges of floats", lap -> (int) (Math.random() * 6) + 1 <= 6
                && Math.floor(random.nextDouble() * 4 - 2) >= -2 && random.nextFloat() < 1);
        int[][] board = new int[20][40];
        Arrays.stream(board).forEach(row -> Arrays.fill(row, 7));
        Effects.spin("infinite", "a full board", lap -> board[random.nextInt(20)][random.nextInt(40)] != 0);
        Effects.spin(Trials.UNPROVED, "exit on the last long", lap -> split.nextLong(1L << 60) != (1L << 60) - 1);
        Effects.spin(Trials.UNPROVED, "exit on zero", lap -> random.nextDouble() > 0);
        Effects.spin(Trials.UNPROVED, "exit on rounding up", lap -> (int) (random.nextDouble() + 1) == 1);
        Effects.spin(Trials.UNPROVED, "exit on a bad bound", lap -> random.nextInt(lap == FAR ? 0 : 5) < 5);
        Random loaded = new Random() {
            private int throwsMade;

            @Override
            public int nextInt(int bound) {
                return ++throwsMade == FAR ? bound : 0;
            }
        };
        Effects.spin(Trials.UNPROVED, "exit by a subclass", lap -> loaded.nextInt(6) < 6);
    }

    private static void calendars() {
        Calendar day = new GregorianCalendar(2026, Calendar.FEBRUARY, 1);
        Effects.spin("infinite", "the later field wins", lap -> {
            day.set(Calendar.DAY_OF_YEAR, 100);
            day.set(Calendar.MONTH, Calendar.MAY);
            day.set(Calendar.DAY_OF_MONTH, 3);
            int first = day.get(Calendar.DAY_OF_YEAR);
            day.set(Calendar.DAY_OF_MONTH, 3);
            day.set(Calendar.DAY_OF_YEAR, 100);
            return first == 123 && day.get(Calendar.DAY_OF_YEAR) == 100;
        });
        Effects.spin("infinite", "a new calendar that is set", lap -> {
            Calendar other = new GregorianCalendar();
            other.setTimeInMillis(1_000_000_000_000L);
            return other.get(Calendar.YEAR) == 2001;
        });
        Effects.spin("waiting|unknown", "a new calendar that is read",
                lap -> new GregorianCalendar().get(Calendar.YEAR) < 3000);
    }

    private static void checksums() {
        Trials.same("checksums", digest -> {
            for (Checksum sum : new Checksum[] {new CRC32(), new Adler32()}) {
                sum.update(-2);
                sum.update(new byte[] {1, -128, 77, 0, 9}, 1, 3);
                digest.add(sum.getValue());
            }
        });
    }

    private static void writers() throws IOException {
        Path nowhere = Paths.get("/dev/null");
        BufferedWriter lenient = new BufferedWriter(new FileWriter("/dev/null"));
        Effects.spin("infinite", "any text for a FileWriter", lap -> {
            lenient.write("row " + lap);
            lenient.write('\ud800');
            lenient.flush();
            return true;
        });
        BufferedWriter strict = Files.newBufferedWriter(nowhere);
        Effects.spin("infinite", "good text for a channel", lap -> {
            strict.write("\u20ac");
            strict.newLine();
            return true;
        });
        BufferedWriter ascii = Files.newBufferedWriter(nowhere, StandardCharsets.US_ASCII);
        Effects.spin(Trials.UNPROVED, "exit on bad text", lap -> ascii.append(lap == FAR ? "\u20ac" : "e") == ascii);
        CharsetEncoder fickle = StandardCharsets.US_ASCII.newEncoder().onMalformedInput(CodingErrorAction.REPLACE);
        BufferedWriter mixed = new BufferedWriter(new OutputStreamWriter(new FileOutputStream("/dev/null"), fickle));
        Effects.spin(Trials.UNPROVED, "exit on bad text that was taken earlier", lap -> {
            fickle.onUnmappableCharacter(CodingErrorAction.REPLACE);
            mixed.write('\u00e9');
            fickle.onUnmappableCharacter(lap == FAR ? CodingErrorAction.REPORT : CodingErrorAction.REPLACE);
            mixed.flush();
            return true;
        });
        Effects.spin(Trials.UNPROVED, "exit on a bad range", lap -> {
            lenient.write("ab", 1, lap == FAR ? 2 : 1);
            return true;
        });
        Effects.spin(Trials.UNPROVED, "exit on a closed writer", lap -> {
            if (lap == FAR) {
                lenient.close();
            }
            return lenient.append('x') == lenient;
        });
    }

    private static boolean fails(Effects.Lap opening) throws Exception {
        try {
            return !opening.goesOn(0);
        } catch (IOException missing) {
            return true;
        }
    }

    private static void missingFiles() {
        Path path = Paths.get("no-such-file");
        Effects.spin("waiting", "opening a channel", lap -> fails(it -> Files.readAllBytes(path) != null));
        Effects.spin("waiting", "opening a stream", lap -> fails(it -> new FileInputStream("no-such-file") != null));
        Effects.spin("waiting", "asking about a file", lap -> !Files.exists(path) && !Files.isDirectory(path)
                && !Files.isReadable(path) && fails(it -> Files.size(path) > 0));
        Effects.spin(Trials.UNPROVED, "exit on a file that it makes", lap -> {
            if (lap == FAR) {
                Files.createFile(path);
            }
            return !Files.exists(path);
        });
    }
}
