// verdict: unknown
// loop: FillsUnreadPipe.main
// ends: no
// The count is bounded, but a late lap writes more than a pipe holds, and nobody reads it.
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;

public class FillsUnreadPipe {
    public static void main(String[] args) throws IOException, InterruptedException {
        Path pipe = Files.createTempDirectory("pipe").resolve("unread");
        new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor();
        FileOutputStream out = new FileOutputStream(new RandomAccessFile(pipe.toFile(), "rw").getFD());
        Files.delete(pipe);
        Files.delete(pipe.getParent());
        byte[] block = new byte[1 << 21];
        long hash = 1;
        for (long n = 0; n < 50_000_000_000L; n++) {
            hash = hash * 31 + n;
            if (n == 40_000_000_000L) out.write(block, 0, block.length);
        }
        System.out.println(hash);
    }
}
