package hangproof.test;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.PosixFilePermissions;

/** Makes a folder that no other user can write to or swap for another. Whoever could would have the JVM run their code. */
final class PrivateFolder {
    private static final Path THIS_PROCESS = Paths.get("/proc/self");
    private static final int ROOT = 0;
    private static final int FILE_TYPE_AND_RIGHTS = 0170777;
    private static final int PRIVATE_FOLDER = 040700;
    private static final int STICKY = 01000;
    private static final int GROUP_WRITES = 020;
    private static final int OTHERS_WRITE = 02;

    private PrivateFolder() {}

    /** Returns its path, which has no links. */
    static Path in(Path place) throws IOException {
        int user = (Integer) Files.getAttribute(THIS_PROCESS, "unix:uid");
        int group = (Integer) Files.getAttribute(THIS_PROCESS, "unix:gid");
        Path existing = place.toAbsolutePath();
        while (!Files.exists(existing)) {
            existing = existing.getParent();
        }
        // Checked first too, so that root leaves nothing behind in the home of whoever ran sudo.
        checkAncestors(existing.toRealPath(), user, group);
        Path parent = create(place).toRealPath();
        checkAncestors(parent, user, group);
        Path folder = create(parent.resolve("hangproof-" + Integer.toUnsignedString(user)));
        if (read(folder, "uid") != user || (read(folder, "mode") & FILE_TYPE_AND_RIGHTS) != PRIVATE_FOLDER) {
            throw new IOException(folder + " is not a folder of yours with mode 700");
        }
        return folder;
    }

    /** Another JVM may be creating it at the same moment. */
    static Path create(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        return folder;
    }

    private static void checkAncestors(Path folder, int user, int group) throws IOException {
        for (Path ancestor = folder; ancestor != null; ancestor = ancestor.getParent()) {
            int mode = read(ancestor, "mode");
            int owner = read(ancestor, "uid");
            // Many systems give each user a group of their own, and let it write.
            boolean isForeignGroup = (mode & GROUP_WRITES) != 0 && read(ancestor, "gid") != group;
            boolean isOpen = ((mode & OTHERS_WRITE) != 0 || isForeignGroup) && (mode & STICKY) == 0;
            if (isOpen || (owner != ROOT && owner != user)) {
                throw new IOException("another user can change " + ancestor);
            }
        }
    }

    private static int read(Path path, String attribute) throws IOException {
        return (Integer) Files.getAttribute(path, "unix:" + attribute, NOFOLLOW_LINKS);
    }
}
