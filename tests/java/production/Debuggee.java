// ends: no
// java: 8
// Spins until a debugger changes its limit.
public class Debuggee {
    static void spin(int limit) {
        int side = 0;
        while (side < limit) {
            side = 1 - side;
        }
    }

    public static void main(String[] args) {
        spin(2);
        System.out.println("ended normally");
    }
}
