// loop: WitnessOfRefusedNull.spin
// ends: yes
// inputs: all
// A hang takes a null that the constructor fails on.
public class WitnessOfRefusedNull {
    final int[] data;
    final int size;

    WitnessOfRefusedNull(int[] data) { this.data = data; this.size = data.length; }

    void spin() { while (data == null) { } }

    public static void main(String[] args) {
        new WitnessOfRefusedNull(new int[0]).spin();
        try { new WitnessOfRefusedNull(null).spin(); } catch (NullPointerException refused) { }
    }
}
