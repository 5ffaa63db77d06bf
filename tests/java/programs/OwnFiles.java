// ends: yes
// Opens files until it has every low descriptor, and hangs in a thread until the report in its argument is written.
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;

public class OwnFiles {
    static final FileOutputStream[] FILES = new FileOutputStream[3];

    public static void main(String[] args) throws IOException, InterruptedException {
        for (int i = 0; i < FILES.length; i++) FILES[i] = new FileOutputStream("data-" + i);
        Thread hung = new Thread(() -> {
            for (int side = 0; side < 2; ) side = 1 - side;
        });
        hung.setDaemon(true);
        hung.start();
        while (new File(args[0]).length() == 0) hung.join(100);
        hung.join(1000);
    }
}
