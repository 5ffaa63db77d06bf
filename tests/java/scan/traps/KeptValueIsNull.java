// loop: KeptValueIsNull.spin
// ends: yes
// The value that the loop keeps is null, and a late lap uses it.
public class KeptValueIsNull {
    static void spin() {
        int[] cells = null;
        for (int lap = 0; ; lap++) {
            if (lap == 1000) lap += cells.length;
            Thread.yield();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(KeptValueIsNull::spin);
        thread.start();
        thread.join();
    }
}
