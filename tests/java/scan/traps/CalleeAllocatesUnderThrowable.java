// loop: CalleeAllocatesUnderThrowable.spin
// ends: yes
// The catch around the loop awaits the error of an allocation in a callee.
public class CalleeAllocatesUnderThrowable {
    static long[] kept;

    static void grow() { kept = new long[Integer.MAX_VALUE]; }

    static void spin() {
        try {
            while (true) grow();
        } catch (Throwable full) { }
    }

    public static void main(String[] args) { spin(); }
}
