// verdict: finite|unknown
// loop: EmptyBuilderGivesNewString.main
// ends: yes
// The bytecode of an empty builder's toString gives the literal, and what C2 makes of it gives a new string.
public class EmptyBuilderGivesNewString {
    static final byte[] BALLAST = new byte[1 << 24];

    static String join(String left, String right) {
        return new StringBuilder().append(left).append(right).toString();
    }

    public static void main(String[] args) {
        while (join("", "") == "") System.arraycopy(BALLAST, 0, BALLAST, 1, BALLAST.length - 1);
    }
}
