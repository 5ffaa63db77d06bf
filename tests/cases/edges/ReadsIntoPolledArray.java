// verdict: waiting|stuck
// loop: ReadsIntoPolledArray.spin
// ends: yes
// flags: -Xbatch -XX:-TieredCompilation
// Compiled code has passed the array to a native read, and keeps it in no local.
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicReference;

public class ReadsIntoPolledArray {
    static final AtomicReference<byte[]> NEXT = new AtomicReference<>();

    static class Box {
        final byte[] bytes = new byte[1];
        volatile int fence;
    }

    static void fill(FileInputStream input) {
        try { input.read(NEXT.getAndSet(null), 0, 1); } catch (IOException e) { throw new AssertionError(e); }
    }

    static void spin(Box box) {
        while (box.fence == 0 && box.bytes[0] == 0) { }
    }

    public static void main(String[] args) throws Exception {
        try (var zeros = new FileInputStream("/dev/zero")) {
            for (int i = 0; i < 30_000; i++) {
                NEXT.set(new byte[1]);
                fill(zeros);
            }
        }
        Path pipe = Files.createTempDirectory("pipe").resolve("pipe");
        new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor();
        new ProcessBuilder("sh", "-c", "exec >\"$0\"; sleep 3; echo x", pipe.toString()).start();
        var input = new FileInputStream(pipe.toFile());
        Files.delete(pipe);
        Files.delete(pipe.getParent());
        Box box = new Box();
        NEXT.set(box.bytes);
        new Thread(() -> fill(input)).start();
        spin(box);
    }
}
