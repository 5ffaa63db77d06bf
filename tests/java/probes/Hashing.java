// ends: no
// For the benchmark: an endless loop in which every method has probes.
// With an argument, the inner loop calls a method that has a loop too.
public class Hashing {
    static int collatz(long value, int most) {
        int steps = 0;
        while (value != 1 && steps < most) {
            value = (value & 1) == 0 ? value >> 1 : 3 * value + 1;
            steps++;
        }
        return steps;
    }

    public static void main(String[] args) {
        boolean calls = args.length > 0;
        for (int hash = 0; ; ) {
            for (int index = 1; index < 20_000; index++) {
                if (calls) {
                    hash += collatz(index, 10);
                } else if ((hash & 4) == 0) {
                    hash = 31 * hash + index;
                } else {
                    hash ^= index >> 3;
                }
            }
        }
    }
}
