// ends: yes
// Healthy work of some seconds, of the kind that the argument names. "locks" prints another thread's longest wait.
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;

public class Working {
    static final Random RANDOM = new Random(7);
    static volatile boolean isDone;
    static volatile long result;

    static long digitSteps(long number) {
        long steps = 0;
        for (long left = number * number; left > 0; left = left * 2 / 3) steps += left % 10;
        return steps;
    }

    static void relax(int size) {
        double[][] grid = new double[size][size];
        Arrays.fill(grid[0], 100);
        for (int sweep = 0; sweep < 600; sweep++) {
            for (int y = 1; y < size - 1; y++) {
                for (int x = 1; x < size - 1; x++) {
                    grid[y][x] = 1 + (grid[y - 1][x] + grid[y + 1][x] + grid[y][x - 1] + grid[y][x + 1]) / 4;
                }
            }
        }
        result = (long) grid[2][2];
    }

    static void count() {
        Map<Integer, Integer> counts = new HashMap<>();
        for (int i = 0; i < 30_000_000; i++) counts.merge(RANDOM.nextInt(1_000_000), 1, Integer::sum);
        result = counts.size();
    }

    static void deflate() throws IOException {
        byte[] block = new byte[100_000];
        for (int i = 0; i < block.length; i++) block[i] = (byte) RANDOM.nextInt(20);
        try (OutputStream out = new DeflaterOutputStream(OutputStream.nullOutputStream())) {
            for (int i = 0; i < 1200; i++) out.write(block);
        }
    }

    static void locks() throws InterruptedException {
        ReentrantLock lock = new ReentrantLock(true);
        new Thread(() -> {
            for (long batch = 0; !isDone; batch++) {
                lock.lock();
                for (int i = 0; i < 2000; i++) result += digitSteps(batch + i);
                lock.unlock();
            }
        }).start();
        long longest = 0;
        for (int request = 0; request < 1500; request++) {
            Thread.sleep(5);
            long start = System.nanoTime();
            lock.lock();
            lock.unlock();
            longest = Math.max(longest, System.nanoTime() - start);
        }
        isDone = true;
        System.out.println(longest / 1e6);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        switch (args[0]) {
            case "numbers" -> Arrays.sort(RANDOM.longs(35_000_000).toArray());
            case "words" -> result = Stream.generate(() -> "w" + RANDOM.nextLong()).limit(2_500_000).sorted().distinct().count();
            case "grid" -> relax(1000);
            case "map" -> count();
            case "deflate" -> deflate();
            case "parallel" -> result = LongStream.range(0, 40_000_000).parallel().map(Working::digitSteps).sum();
            default -> locks();
        }
    }
}
