package samples.fuzzing;

import java.util.Arrays;

/** Reads a made-up format: a run of chunks, each of which opens with a tag and one byte of argument. */
final class ChunkParser {
    private static final int HEADER = 2;
    private static final int HIGHEST_COST = 26;

    private final byte[] data;
    private long digest;

    ChunkParser(byte[] data) {
        this.data = data;
    }

    long parse() {
        int position = 0;
        while (position + HEADER <= data.length) {
            int argument = data[position + 1] & 0xff;
            switch (data[position]) {
                case 'T' -> position += HEADER + argument;
                // The bug: two bits give the size in words, header included, and nothing refuses a size of zero.
                case 'P' -> position += (argument & 3) * Integer.BYTES;
                case 'K' -> {
                    stretchKey(argument);
                    return digest;
                }
                default -> throw new IllegalArgumentException("unknown tag at " + position);
            }
        }
        return digest;
    }

    /** Slow on purpose, like a password hash. It always ends. */
    private void stretchKey(int cost) {
        if (cost > HIGHEST_COST || (byte) Arrays.hashCode(data) != 0) {
            throw new IllegalArgumentException("the cost is too high, or the checksum is wrong");
        }
        int rounds = 1 << cost;
        for (int round = 0; round < rounds; round++) {
            digest = digest * 6364136223846793005L + round;
        }
    }
}
