// loop: CalleeReturnsNull.spin
// ends: yes
// The callee's result is null in the end, and the loop's null check fails.
public class CalleeReturnsNull {
    static class Box { int value; }
    static int left = 100;

    static Box take() { return --left > 0 ? new Box() : null; }

    static void spin() { while (true) take().value++; }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(CalleeReturnsNull::spin);
        thread.start();
        thread.join();
    }
}
