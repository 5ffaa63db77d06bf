// verdict: finite|unknown
// loop: LiteralBecomesFreshString.spin
// ends: yes
// flags: -XX:-TieredCompilation
// A literal that is not yet resolved comes to be a string that the loop makes and interns much later.

public class LiteralBecomesFreshString {
    static long hash;

    static class Keywords {
        static boolean isLast(String word) { return word == "omega"; }
        static void load() { }
    }

    static void spin(char[] letters) {
        for (long n = 0; ; n++) {
            hash = hash * 31 + n * hash;
            if (n == 900_000_000L) {
                String word = new String(letters);
                word.intern();
                if (Keywords.isLast(word)) return;
            }
        }
    }

    public static void main(String[] args) {
        Keywords.load();
        spin(new char[] {'o', 'm', 'e', 'g', 'a'});
    }
}
