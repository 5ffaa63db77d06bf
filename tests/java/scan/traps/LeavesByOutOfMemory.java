// loop: LeavesByOutOfMemory.spin
// ends: yes
// The loop makes no call, and a handler awaits the end of memory.
public class LeavesByOutOfMemory {
    static long[] kept;

    static void spin() {
        try {
            while (true) kept = new long[Integer.MAX_VALUE];
        } catch (OutOfMemoryError full) {
            kept = null;
        }
    }

    public static void main(String[] args) throws Exception {
        spin();
    }
}
