// ends: no
// flags: -Xmx2g
// Each argument names a loop that gets no proof, and whose fate shows only in the tests that its next laps make.
import java.util.ArrayDeque;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;

public class Rehearsed {
    static long sum;

    /** Keeps what grows small. */
    static void dawdle() {
        for (int i = 0; i < 40; i++) sum = sum * 31 + 7;
    }

    static boolean search(Map<String, List<String>> edges, String from, String to) {
        // A subclass, since a plain list has a summary that proves this loop.
        Queue<String> open = new LinkedList<>(List.of(from)) {};
        while (!open.isEmpty()) {
            String next = open.poll();
            if (next.equals(to)) return true;
            open.addAll(edges.get(next));
            dawdle();
        }
        return false;
    }

    static String escape(String text) {
        while (text.contains("&")) text = text.replaceFirst("[&]", "&amp;");
        return text;
    }

    /** It counts in a callee, and ends by an exception of a class that is not loaded, with a message that is not followed. */
    static final class Quota {
        @SuppressWarnings("serial")
        static final class Spent extends RuntimeException {
            Spent() {
                super(Thread.currentThread().toString());
            }
        }

        private long used;

        void spend() {
            if (++used > 4_000_000_000_000L) throw new Spent();
        }
    }

    static void converge(Quota quota, double error) {
        while (!(error < 1e-9)) {
            quota.spend();
            error /= 2;
        }
    }

    /** Its queue grows for longer than any test runs, and then drains. */
    static void widen(int levels) {
        Queue<Integer> open = new ArrayDeque<>(List.of(0));
        while (!open.isEmpty()) {
            int level = open.poll();
            if (level < levels) open.addAll(List.of(level + 1, level + 1));
            dawdle();
        }
    }

    /** Nothing comes nearer here, and yet any lap may be the last. */
    static void shuffle(int[] cards, Random random) {
        for (boolean isSorted = false; !isSorted; ) {
            int other = random.nextInt(cards.length), first = cards[0];
            cards[0] = cards[other];
            cards[other] = first;
            int inPlace = 0;
            while (inPlace < cards.length && cards[inPlace] == inPlace) inPlace++;
            isSorted = inPlace == cards.length;
        }
    }

    public static void main(String[] args) {
        switch (args[0]) {
            case "search" -> search(Map.of("a", List.of("b", "c"), "b", List.of("a"), "c", List.of("a")), "a", "z");
            case "escape" -> escape("salt & pepper");
            case "converge" -> converge(new Quota(), Double.NaN);
            case "widen" -> widen(60);
            default -> shuffle(java.util.stream.IntStream.range(0, 24).map(it -> 23 - it).toArray(), new Random(1));
        }
    }
}
