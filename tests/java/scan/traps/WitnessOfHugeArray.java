// loop: WitnessOfHugeArray.spin
// ends: yes
// inputs: all
// A hang takes a length of which the JVM makes no array.
import java.util.concurrent.FutureTask;

public class WitnessOfHugeArray {
    public static void spin(int n) {
        long[] table = new long[n];
        for (int i = 0; i <= n; i++) { }
    }

    public static void main(String[] args) {
        spin(5);
        new FutureTask<>(() -> spin(Integer.MAX_VALUE), 0).run();
    }
}
