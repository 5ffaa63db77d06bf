package other;

/** Has a method that only its own package can override. */
public class Stranger {
    int hidden() {
        return 1;
    }

    public int reveal() {
        return hidden();
    }

    public static class Opened extends Stranger {
        @Override
        public int hidden() {
            return 2;
        }
    }
}
