// loop: CalleeClearsFieldDeepDown.spin
// ends: yes
// Six calls down, a callee clears the field that the loop reads.
public class CalleeClearsFieldDeepDown {
    static class Box { int value; }
    static Box box = new Box();
    static int sum;

    static void first() { second(); }
    static void second() { third(); }
    static void third() { fourth(); }
    static void fourth() { fifth(); }
    static void fifth() { sixth(); }
    static void sixth() { if (++sum == 1000) box = null; }

    static void spin() {
        while (true) {
            sum += box.value;
            first();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(CalleeClearsFieldDeepDown::spin);
        thread.start();
        thread.join();
    }
}
