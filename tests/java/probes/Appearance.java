// ends: yes
// Prints what a program can find out about a class of its own that has loops.
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.util.Arrays;
import java.util.stream.Stream;

public class Appearance {
    // The computed id is what is looked at.
    @SuppressWarnings("serial")
    static class Tally implements Serializable {
        long total;

        Tally(int[][] rows, double scale) {
            this(new StringBuilder(scale > 1 ? "large" : "small"));
            for (int[] row : rows) {
                for (int column = 0; column < row.length; column++) {
                    synchronized (this) {
                        total += 100 / row[column];
                    }
                }
            }
        }

        Tally(CharSequence name) {
            total = name.length();
        }
    }

    static int descend(int[] finished) {
        try {
            for (int turn = 0; turn < 2; turn++) {
                synchronized (finished) {
                    descend(finished);
                }
            }
            return 0;
        } finally {
            finished[0] = 1;
        }
    }

    public static void main(String[] args) {
        System.out.println(ObjectStreamClass.lookup(Tally.class).getSerialVersionUID());
        Stream.of(Tally.class.getDeclaredMethods(), Tally.class.getDeclaredConstructors(), Tally.class.getDeclaredFields())
                .flatMap(Arrays::stream).map(Object::toString).sorted().forEach(System.out::println);
        for (int[][] rows : new int[][][] {{{1, 2}, {3}}, {{1, 0}}, {{1}, null}}) {
            try {
                System.out.println(new Tally(rows, 2).total);
            } catch (ArithmeticException | NullPointerException exception) {
                exception.printStackTrace(System.out);
            }
        }
        int[] finished = {0};
        try {
            descend(finished);
        } catch (StackOverflowError error) {
            System.out.println(error.getStackTrace()[0].getMethodName() + finished[0] + Thread.holdsLock(finished));
        }
    }
}
