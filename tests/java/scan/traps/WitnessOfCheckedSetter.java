// loop: WitnessOfCheckedSetter.spin
// ends: yes
// inputs: all
// A hang takes a value that the constructor and the setter refuse.
public class WitnessOfCheckedSetter {
    private int stride;

    WitnessOfCheckedSetter(int stride) { setStride(stride); }

    void setStride(int stride) { this.stride = Math.max(1, Math.min(stride, 5)); }

    void spin() { for (int at = 0; at < 10; ) at += stride; }

    public static void main(String[] args) {
        for (int stride = -9; stride < 9; stride++) new WitnessOfCheckedSetter(stride).spin();
    }
}
