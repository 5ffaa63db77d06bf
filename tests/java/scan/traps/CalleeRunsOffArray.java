// loop: CalleeRunsOffArray.spin
// ends: yes
// The callee throws nothing by name, but its index runs out of bounds.
public class CalleeRunsOffArray {
    static final int[] CELLS = new int[100];
    static int next;

    static void fill() { CELLS[next++] = 1; }

    static void spin() { while (true) fill(); }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(CalleeRunsOffArray::spin);
        thread.start();
        thread.join();
    }
}
