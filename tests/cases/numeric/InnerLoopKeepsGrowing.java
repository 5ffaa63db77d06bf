// verdict: infinite
// loop: InnerLoopKeepsGrowing.spin
// ends: no
// No two iterations take the same path: the inner loop runs longer each time. It always ends, and the outer never does.
public class InnerLoopKeepsGrowing {
    static long spin(int round, long hash) {
        for (; round != 7; round += 2) {
            for (int step = 0; step < (round & 0xFFFFF); step++) hash = hash * 31 + step;
        }
        return hash;
    }

    public static void main(String[] args) {
        System.out.println(spin(0, 1));
    }
}
