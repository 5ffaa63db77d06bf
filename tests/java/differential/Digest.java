/** A hash of a sequence of results. */
final class Digest {
    private long hash;

    static long of(Trials.Computation computation) {
        Digest digest = new Digest();
        try {
            computation.addTo(digest);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable checked) {
            throw new IllegalStateException(checked);
        }
        return digest.hash;
    }

    Digest add(long value) {
        hash = (hash ^ hash >>> 29) * 0x9e3779b97f4a7c15L + value + 1;
        return this;
    }

    Digest add(double value) {
        return add(Double.doubleToLongBits(value));
    }

    Digest add(boolean value) {
        return add(value ? 1 : 0);
    }

    Digest add(String text) {
        return add(text.hashCode()).add(text.length());
    }

    Digest add(Class<?> type) {
        return add(System.identityHashCode(type));
    }

    Digest add(int[] values) {
        for (int value : values) {
            add(value);
        }
        return this;
    }

    /** Adds the class of what is thrown, if anything is. */
    Digest attempt(Trials.Computation computation) throws Throwable {
        try {
            computation.addTo(this);
            return this;
        } catch (Exception exception) {
            return add(exception.getClass());
        }
    }
}
