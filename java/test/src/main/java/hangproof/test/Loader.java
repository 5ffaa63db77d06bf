package hangproof.test;

import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** Gets the agent into the running JVM. */
final class Loader {
    private static final AtomicBoolean HAS_TRIED = new AtomicBoolean();

    private Loader() {}

    static boolean hasTried() {
        return HAS_TRIED.get();
    }

    static void loadOnce(String platform, Settings settings) {
        if (HAS_TRIED.getAndSet(true)) {
            return;
        }
        try {
            String problem = loadLibrary(platform, settings) ? start(settings.options) : null;
            if (problem != null) {
                throw new Unavailable(problem);
            }
        } catch (Unavailable unavailable) {
            unavailable.report();
        } catch (RuntimeException refusal) {
            // From a security manager, or from --illegal-native-access=deny.
            String remedy = "; allow native code, as with --enable-native-access=ALL-UNNAMED";
            new Unavailable("the JVM refuses the agent: " + refusal + remedy).report();
        }
    }

    /** Returns false if another class loader has it, as when a build tool runs several modules in its own JVM. */
    private static boolean loadLibrary(String platform, Settings settings) throws Unavailable {
        NativeFiles files = NativeFiles.of(platform);
        List<String> failures = new ArrayList<>();
        for (String place : places(settings)) {
            try {
                Path agent = files.unpackInto(PrivateFolder.in(Paths.get(place)));
                System.load(agent.toString());
                return true;
            } catch (IOException | InvalidPathException | UnsatisfiedLinkError failure) {
                if (failure.toString().contains("already loaded in another classloader")) {
                    return false;
                }
                failures.add(place + " (" + failure + ")");
            }
        }
        throw new Unavailable("cannot load the agent from " + String.join(" or ", failures)
                + "; set hangproof.folder to a folder of your own from which programs may run");
    }

    /** A container's user often has no home, and a hardened machine runs nothing from /tmp. */
    private static List<String> places(Settings settings) {
        if (!settings.folder.isEmpty()) {
            return Collections.singletonList(settings.folder);
        }
        String cache = System.getenv("XDG_CACHE_HOME");
        if (cache == null || !cache.startsWith("/")) {
            cache = System.getProperty("user.home") + "/.cache";
        }
        String temporary = System.getProperty("java.io.tmpdir");
        // The home of a user that the system does not know is "?".
        return cache.startsWith("/") ? Arrays.asList(cache, temporary) : Collections.singletonList(temporary);
    }

    /** Starts the watchdog. Returns null, or why it could not. */
    private static native String start(String options);
}
