// loop: WitnessOfPairedFields.spin
// ends: yes
// inputs: all
// A hang takes two private fields that differ, and they are only ever set together.
public class WitnessOfPairedFields {
    private int low, high;

    void raise() { low = 1; high = 1; }

    void spin() { while (low != high) { } }

    public static void main(String[] args) {
        WitnessOfPairedFields pair = new WitnessOfPairedFields();
        pair.spin();
        pair.raise();
        pair.spin();
    }
}
