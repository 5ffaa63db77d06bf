import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.util.logging.FileHandler;
import java.util.logging.Logger;

/** An input may be kept at the value that was seen only for the same source, and only if the loop cannot change it. */
final class Sources {
    private static final int FAR = Effects.FAR;

    private static long last;

    private Sources() {}

    public static void main(String[] args) throws IOException {
        File empty = Files.write(new File("empty").toPath(), new byte[0]).toFile();
        File full = Files.write(new File("full").toPath(), new byte[1]).toFile();
        otherFiles(empty, full);
        ownWrites(empty, full);
        memory(full);
    }

    static void otherFiles(File empty, File full) throws IOException {
        Effects.spin("waiting", "a new File for the same path", lap -> !new File("missing").exists());
        Effects.spin(Trials.UNPROVED, "exit on another file", lap -> (lap == FAR ? full : empty).length() == 0);
        try (FileInputStream ended = new FileInputStream(empty); FileInputStream unread = new FileInputStream(full)) {
            Effects.spin(Trials.UNPROVED, "exit on another stream", lap -> (lap == FAR ? unread : ended).read() < 0);
        }
    }

    static void ownWrites(File empty, File other) throws IOException {
        try (FileOutputStream stream = new FileOutputStream(empty); FileInputStream in = new FileInputStream(empty)) {
            PrintStream out = new PrintStream(stream);
            Effects.spin("waiting", "another file than the one printed to",
                    lap -> out.append("") == out && other.length() == 1);
            Effects.spin("infinite", "a length that no exit reads",
                    lap -> out.append("") == out && uses(empty.length()));
            Effects.spin(Trials.UNPROVED, "exit on the length of what it prints",
                    lap -> out.append(lap == FAR ? "x" : "") == out && empty.length() == 0);
            Effects.spin(Trials.UNPROVED, "exit on reading what it writes", lap -> {
                if (lap == FAR) {
                    stream.write(1);
                }
                return in.read() < 0;
            });
        }
        FileHandler handler = new FileHandler("log.%g", FAR, 2);
        Logger logger = Logger.getAnonymousLogger();
        logger.setUseParentHandlers(false);
        logger.addHandler(handler);
        File older = new File("log.1");
        File stop = new File("stop");
        Effects.spin("waiting", "another file than its log", lap -> logs(logger) && !stop.exists());
        Effects.spin(Trials.UNPROVED, "exit once its log has turned over", lap -> logs(logger) && !older.exists());
        handler.close();
    }

    static boolean uses(long value) {
        last = value;
        return true;
    }

    static boolean logs(Logger logger) {
        logger.warning("again");
        return true;
    }

    static void memory(File file) throws IOException {
        ByteBuffer direct = ByteBuffer.allocateDirect(2).put(1, (byte) 1);
        Effects.spin(Trials.UNPROVED, "exit on another address", lap -> direct.get(lap == FAR ? 1 : 0) == 0);
        Effects.spin("infinite", "memory that no exit reads", lap -> uses(direct.get((int) lap & 1)));
        try (FileOutputStream stream = new FileOutputStream(file); FileChannel channel = FileChannel.open(file.toPath())) {
            stream.write(0);
            stream.getChannel().position(0);
            ByteBuffer mapped = channel.map(FileChannel.MapMode.READ_ONLY, 0, 1);
            Effects.spin("stuck", "a mapped file that may be cut short", lap -> uses(mapped.get(0)));
            Effects.spin(Trials.UNPROVED, "exit on a mapping of what it writes", lap -> {
                if (lap == FAR) {
                    stream.write(1);
                }
                return mapped.get(0) == 0;
            });
        }
    }
}
