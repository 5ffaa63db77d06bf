// verdict: finite|unknown
// loop: InsertionStillWriting.grow
// ends: yes
// The builder starts as it always has, until a slow insertion has written its last letter.
public class InsertionStillWriting {
    static final int LETTERS = 300;

    static final class Slow implements CharSequence {
        @Override
        public int length() {
            return LETTERS;
        }

        @Override
        public char charAt(int index) {
            try {
                Thread.sleep(10);
            } catch (InterruptedException unexpected) {
                Thread.currentThread().interrupt();
            }
            return 'b';
        }

        @Override
        public CharSequence subSequence(int start, int end) {
            return this;
        }
    }

    static void grow(StringBuilder text, CharSequence slow) throws InterruptedException {
        int laps = 0;
        while (text.charAt(LETTERS - 1) == 'a') {
            if (laps < 200 && ++laps == 200) {
                text.insert(0, slow);
            }
            text.append("x");
            Thread.sleep(1);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        grow(new StringBuilder("a".repeat(1_000)), new Slow());
    }
}
