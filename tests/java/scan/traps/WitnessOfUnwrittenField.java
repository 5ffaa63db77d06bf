// loop: WitnessOfUnwrittenField.spin
// ends: yes
// inputs: all
// A hang takes a value that no code gives to the private field.
public class WitnessOfUnwrittenField {
    private int stride = 1;

    void hurry() { stride = 2; }

    void spin() { for (int at = 0; at < 10; ) at += stride; }

    public static void main(String[] args) throws Exception {
        WitnessOfUnwrittenField walker = new WitnessOfUnwrittenField();
        walker.spin();
        walker.hurry();
        walker.spin();
    }
}
