// verdict: infinite
// loop: SurvivesOutOfMemory.spin
// ends: no
// It expects to run out of memory, and goes round on that path too.

public class SurvivesOutOfMemory {
    static Object kept;

    static void spin(int state) {
        while (state != 2) {
            try {
                kept = new int[4];
                state = 0;
            } catch (OutOfMemoryError e) {
                state = 1;
            }
        }
    }

    public static void main(String[] args) {
        spin(0);
    }
}
