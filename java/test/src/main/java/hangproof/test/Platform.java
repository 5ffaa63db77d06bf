package hangproof.test;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Says which of the jar's native files suit this JVM. */
final class Platform {
    private static final String TO_SILENCE = "; hangproof.enabled=false turns this line off";

    private Platform() {}

    /** Returns a name such as linux-x86_64. */
    static String current() throws Unavailable {
        String system = System.getProperty("os.name");
        String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
        String jvm = System.getProperty("java.vm.name");
        require(system.equals("Linux"), "hangproof needs Linux, and this is " + system);
        require(!jvm.contains("J9"), "hangproof needs HotSpot, and this is " + jvm);
        require(
                !System.getProperty("java.specification.version").matches("1\\.8|9|10"),
                "before JDK 11 the JVM must be started with the agent, as by 'hangproof run --'");
        require(!usesMusl(), "hangproof needs glibc, and this JVM uses musl, as on Alpine");
        String name = "linux-" + processor;
        require(NativeFiles.areCarriedFor(name), "this jar has no native files for " + name);
        return name;
    }

    private static boolean usesMusl() throws Unavailable {
        try {
            byte[] libraries = Files.readAllBytes(Paths.get("/proc/self/maps"));
            return new String(libraries, StandardCharsets.ISO_8859_1).contains("/ld-musl-");
        } catch (IOException | SecurityException failure) {
            throw new Unavailable("hangproof needs to read /proc: " + failure + TO_SILENCE);
        }
    }

    private static void require(boolean isSupported, String reason) throws Unavailable {
        if (!isSupported) {
            throw new Unavailable(reason + TO_SILENCE);
        }
    }
}
