// verdict: finite|unknown
// loop: SpinsDeepThenDeeper.spin
// ends: yes
// flags: -Xbatch
// The loop runs at the bottom of one recursion and starts another in each lap. Only compiled code has room for both.
public class SpinsDeepThenDeeper {
    static long hash;

    static long descend(int n, int laps) {
        return n == 0 ? spin(laps) : 1 + descend(n - 1, laps);
    }

    static int depth(int n) {
        return n == 0 ? 0 : 1 + depth(n - 1);
    }

    static long spin(int laps) {
        long total = 0;
        for (int lap = 0; lap < laps; lap++) {
            for (int i = 0; i < 50_000; i++) hash = hash * 31 + i * hash;
            total += depth(9_000);
        }
        return total;
    }

    public static void main(String[] args) {
        for (int i = 0; i < 20_000; i++) hash += depth(100) + descend(100, 0);
        System.out.println(descend(9_000, 30_000));
    }
}
