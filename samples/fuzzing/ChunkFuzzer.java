package samples.fuzzing;

/** The target that Jazzer calls. It knows nothing of hangproof. */
public final class ChunkFuzzer {
    private ChunkFuzzer() {}

    public static void fuzzerTestOneInput(byte[] data) {
        try {
            new ChunkParser(data).parse();
        } catch (IllegalArgumentException expected) {
            // Refusing an input is no bug.
        }
    }
}
