// loop: CalleeDividesByZero.spin
// ends: yes
// The callee's divisor counts down to zero.
public class CalleeDividesByZero {
    static int left = 100;

    static int share() { return 1000 / --left; }

    static void spin() { while (true) share(); }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(CalleeDividesByZero::spin);
        thread.start();
        thread.join();
    }
}
