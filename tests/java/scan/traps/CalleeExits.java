// loop: CalleeExits.spin
// ends: yes
// A callee ends the JVM.
public class CalleeExits {
    static int left = 100;

    static void step() { if (--left == 0) System.exit(0); }

    static void spin() { while (true) step(); }

    public static void main(String[] args) throws Exception {
        spin();
    }
}
