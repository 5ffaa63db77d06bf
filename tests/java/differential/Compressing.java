import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.zip.DataFormatException;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** The models of zlib, which stand only for a stream that can get no further. */
final class Compressing {
    private static final byte[] BUFFER = new byte[64];

    private Compressing() {}

    private static byte[] packed(int length, byte[] dictionary) {
        Deflater deflater = new Deflater();
        if (dictionary != null) {
            deflater.setDictionary(dictionary);
        }
        deflater.setInput(new byte[length]);
        deflater.finish();
        byte[] packed = new byte[1 << 16];
        return Arrays.copyOf(packed, deflater.deflate(packed));
    }

    private static Inflater inflater(byte[] input, int length) {
        Inflater inflater = new Inflater();
        inflater.setInput(Arrays.copyOf(input, length));
        return inflater;
    }

    private static void unpack(String name, Inflater inflater) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Effects.spin("infinite", name, lap -> {
            out.write(BUFFER, 0, inflater.inflate(BUFFER));
            return !inflater.finished();
        });
    }

    /** The stream is left alone until a far lap, which ends the loop if it gets anything out of it. */
    private static void later(String name, Effects.Lap isIdle) {
        Effects.spin(Trials.UNPROVED, name, lap -> lap != Effects.FAR || isIdle.goesOn(lap));
    }

    public static void main(String[] args) throws DataFormatException {
        byte[] whole = packed(1000, null);
        unpack("input that is cut short", inflater(whole, whole.length - 6));
        unpack("a dictionary that is missing", inflater(packed(1000, BUFFER), 12));
        Inflater trailing = inflater(whole, whole.length + 3);
        Effects.spin("infinite", "bytes after the end", lap -> trailing.inflate(BUFFER) > 0 || !trailing.needsInput());
        Deflater unfinished = new Deflater();
        unfinished.setInput(new byte[1000]);
        Effects.spin("infinite", "no call of finish", lap -> unfinished.deflate(BUFFER) >= 0 && !unfinished.finished());

        // It takes in the whole of a long match, and has room for only a part of that.
        Inflater owing = new Inflater();
        for (int next = 0; owing.getBytesWritten() < 3; next++) {
            owing.setInput(whole, next, 1);
            owing.inflate(BUFFER, 0, 4);
        }
        later("exit on output that is owed", lap -> owing.inflate(BUFFER) == 0);
        Inflater broken = inflater(new byte[] {1, 2}, 2);
        try {
            broken.inflate(BUFFER);
        } catch (DataFormatException expected) {
            broken.setInput(BUFFER, 0, 0);
            later("exit by an earlier error", lap -> broken.inflate(BUFFER) == 0);
        }
        unfinished.reset();
        later("exit on a header", lap -> unfinished.deflate(BUFFER) == 0);
    }
}
