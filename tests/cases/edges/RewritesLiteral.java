// verdict: finite|unknown
// loop: RewritesLiteral.spin
// ends: yes
// flags: --add-opens=java.base/java.lang=ALL-UNNAMED -Xint
// It changes the bytes of an interned string, which a literal on a late path turns out to be.
import java.lang.reflect.Field;

public class RewritesLiteral {
    static long hash;
    static String interned;

    static void spin(byte[] bytes) {
        for (long n = 0; ; n++) {
            hash = hash * 31 + n * hash;
            if (n == 100_000_000L) {
                String literal = "quux";
                bytes[0] = 'x';
                if (literal.charAt(0) == 'x') return;
            }
        }
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Field value = String.class.getDeclaredField("value");
        value.setAccessible(true);
        interned = new String(new char[] {'q', 'u', 'u', 'x'}).intern();
        spin((byte[]) value.get(interned));
    }
}
