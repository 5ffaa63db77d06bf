// loop: OuterAroundHang.spin
// ends: no
// The outer loop counts to three, but the inner one hangs for a step of zero.
public class OuterAroundHang {
    static void spin(int step) {
        for (int round = 0; round < 3; round++) {
            for (int at = 0; at < 10; ) at += step;
        }
    }

    public static void main(String[] args) throws Exception {
        spin(0);
    }
}
