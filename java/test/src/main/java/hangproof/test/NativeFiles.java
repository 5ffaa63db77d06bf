package hangproof.test;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Map;
import java.util.TreeMap;

/** The agent, the analyzer and Z3 for one platform, which the jar carries with a list of their checksums. */
final class NativeFiles {
    private static final String AGENT = "libhangproof.so";
    private static final String LIST = "SHA256SUMS";
    private static final int LENGTH_OF_FOLDER_NAME = 16;

    private final String platform;
    private final Map<String, String> sumsByName = new TreeMap<>();

    private NativeFiles(String platform) {
        this.platform = platform;
    }

    static boolean areCarriedFor(String platform) {
        return NativeFiles.class.getResource(platform + "/" + LIST) != null;
    }

    static NativeFiles of(String platform) throws Unavailable {
        NativeFiles files = new NativeFiles(platform);
        try (BufferedReader list = new BufferedReader(new InputStreamReader(files.open(LIST), StandardCharsets.UTF_8))) {
            for (String line = list.readLine(); line != null; line = list.readLine()) {
                if (!line.matches("[0-9a-f]{64}  \\w[\\w.]*")) {
                    throw damaged(LIST);
                }
                String[] columns = line.split("  ");
                files.sumsByName.put(columns[1], columns[0]);
            }
        } catch (IOException unreadable) {
            throw damaged(LIST);
        }
        return files;
    }

    /** Returns the agent's path. Each build of hangproof has a folder of its own, so that no two are ever mixed. */
    Path unpackInto(Path parent) throws IOException, Unavailable {
        MessageDigest contents = sha256();
        contents.update(sumsByName.toString().getBytes(StandardCharsets.UTF_8));
        Path folder = PrivateFolder.create(parent.resolve(hex(contents).substring(0, LENGTH_OF_FOLDER_NAME)));
        for (String name : sumsByName.keySet()) {
            // A crash, or a cleaner of old files, may have left only a part.
            if (!isWhole(folder.resolve(name), name)) {
                unpack(name, folder);
            }
        }
        return folder.resolve(AGENT);
    }

    /** By renaming, since other JVMs may be unpacking it too, or running it. */
    private void unpack(String name, Path folder) throws IOException, Unavailable {
        Path part = Files.createTempFile(folder, name, ".part");
        // The tests may end meanwhile.
        part.toFile().deleteOnExit();
        try (InputStream carried = open(name)) {
            Files.copy(carried, part, StandardCopyOption.REPLACE_EXISTING);
            if (!isWhole(part, name)) {
                throw damaged(name);
            }
            Files.setPosixFilePermissions(part, PosixFilePermissions.fromString("rwx------"));
            Files.move(part, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(part);
        }
    }

    /** It reads in pieces, since the heap is the tests'. */
    private boolean isWhole(Path file, String name) throws IOException {
        if (!Files.isRegularFile(file)) {
            return false;
        }
        MessageDigest digest = sha256();
        try (InputStream bytes = Files.newInputStream(file)) {
            byte[] piece = new byte[1 << 16];
            for (int length = bytes.read(piece); length >= 0; length = bytes.read(piece)) {
                digest.update(piece, 0, length);
            }
        }
        return hex(digest).equals(sumsByName.get(name));
    }

    private InputStream open(String name) throws Unavailable {
        InputStream carried = NativeFiles.class.getResourceAsStream(platform + "/" + name);
        if (carried == null) {
            throw damaged(name);
        }
        return carried;
    }

    private static Unavailable damaged(String name) {
        return new Unavailable(name + " is damaged or missing in the jar hangproof-test; install the jar again");
    }

    private static String hex(MessageDigest digest) {
        return String.format("%064x", new BigInteger(1, digest.digest()));
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException impossible) {
            throw new AssertionError("every JDK has SHA-256", impossible);
        }
    }
}
