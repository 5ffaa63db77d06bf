// loop: OuterDropsIterator.thrice
// ends: no
// assumes: iterator is finite
// Each call returns, but the inner iterator has no end.
import java.util.stream.Stream;

public class OuterDropsIterator {
    static int count;

    static void thrice(Iterable<Object> items) {
        for (int round = 0; round < 3; round++) {
            for (Object item : items) count++;
        }
    }

    public static void main(String[] args) { thrice(() -> Stream.generate(Object::new).iterator()); }
}
