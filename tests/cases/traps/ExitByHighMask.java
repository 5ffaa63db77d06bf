// verdict: finite
// loop: ExitByHighMask.spin
// ends: yes
// The exit tests bits in the high half of a long.
public class ExitByHighMask {
    static volatile int sink;

    static void spin() {
        for (long x = 0; (x & 15) != 8 || (x & 0xFF_0000_0000L) != 0x1_0000_0000L; x += 8) sink = 1;
    }

    public static void main(String[] args) {
        spin();
    }
}
