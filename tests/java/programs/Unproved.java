// ends: no
// Each argument names work that cannot be proved, mostly because it calls zlib. Some of it gets nowhere, and some is slow.
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.Deflater;

public class Unproved {
    static long sum;

    /** Takes some tens of microseconds. */
    static int pack(long number) {
        Deflater deflater = new Deflater();
        deflater.setInput(Long.toString(number).getBytes());
        deflater.finish();
        int size = deflater.deflate(new byte[64]);
        deflater.end();
        return size;
    }

    static List<Long> page(String customer, long cursor) {
        return Collections.singletonList(cursor + Math.min(pack(cursor), customer.length()));
    }

    static void paging(String customer) {
        long cursor = 140;
        int pages = 0;
        for (List<Long> page; !(page = page(customer, cursor)).isEmpty(); pages++) {
            if (page.get(0) < 0) cursor = page.get(0);
        }
        sum = pages;
    }

    static void charge(String currency) {
        if (pack(currency.length()) > 0) throw new IllegalArgumentException(currency);
    }

    static void retry(String currency) throws InterruptedException {
        while (true) {
            try {
                charge(currency);
                return;
            } catch (IllegalArgumentException e) {
                Thread.sleep(50);
            }
        }
    }

    static void days(LocalDate from, LocalDate to) {
        for (long day = 0; from.isBefore(to); day++) {
            sum += pack(day);
            from.plusDays(1);
        }
    }

    /** Its position is too deep inside to be seen. */
    static final class Inbox {
        final long[][][][][][] taken = {{{{{{0}}}}}};

        Long next() {
            return ++taken[0][0][0][0][0][0];
        }
    }

    static void handle(Long job) {
        sum += pack(job) + job;
    }

    static void consume(Inbox inbox) {
        for (Long job; (job = inbox.next()) != null; ) handle(job);
    }

    /** Takes a millisecond by the clock, however busy the machine is. */
    static void tick() {
        for (long end = System.nanoTime() + 1_000_000; System.nanoTime() < end; ) sum += pack(sum);
    }

    static void count(int rows) {
        for (int row = 0; row < rows; row++) tick();
    }

    static void iterate(List<String> names) {
        for (String name : names) tick();
    }

    static void read(InputStream in) throws IOException {
        byte[] block = new byte[100];
        while (in.read(block) >= 0) tick();
    }

    static boolean validate(String row) {
        return Pattern.compile("^(.*?,){20}P.*").matcher(row).matches();
    }

    public static void main(String[] args) throws Exception {
        try (RandomAccessFile file = new RandomAccessFile("rows", "rw")) {
            file.setLength(100_000_000);
        }
        switch (args[0]) {
            case "paging": paging("swordfish"); break;
            case "retry": retry("XBT"); break;
            case "days": days(LocalDate.of(2026, 1, 1), LocalDate.of(2026, 2, 1)); break;
            case "consume": consume(new Inbox()); break;
            case "count": count(1_000_000); break;
            case "iterate": iterate(new ArrayList<>(Collections.nCopies(1_000_000, "a"))); break;
            case "read": read(new FileInputStream("rows")); break;
            default: validate(String.join("", Collections.nCopies(45, "swordfish,")));
        }
    }
}
