// verdict: finite|unknown
// loop: Plugin.run
// ends: yes
// java: 11
// The plug-in's module does not read java.sql, so a late path throws although its loader finds the class.
import java.io.InputStream;
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.Set;

public class ModuleDoesNotRead {
    public static class Plugin implements Runnable {
        static long hash;

        public void run() {
            for (long n = 0; ; n++) {
                hash = hash * 31 + n * hash;
                if (n == 900_000_000L && (Object) this instanceof java.sql.Date) hash++;
            }
        }
    }

    /** A module has no unnamed package, so this gives the plug-in a name of the same length in another. */
    static class Mover extends ClassLoader {
        Class<?> definePlugin() throws Exception {
            try (InputStream file = getResourceAsStream("ModuleDoesNotRead$Plugin.class")) {
                String text = new String(file.readAllBytes(), StandardCharsets.ISO_8859_1);
                byte[] bytes = text.replace("ModuleDoesNotRead$", "moduleDoesNotRead/").getBytes(StandardCharsets.ISO_8859_1);
                return defineClass(null, bytes, 0, bytes.length);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        new java.sql.Date(0);
        ModuleReference module = new ModuleReference(ModuleDescriptor.newModule("plugin").exports("moduleDoesNotRead").build(), null) {
            public ModuleReader open() { throw new UnsupportedOperationException(); }
        };
        ModuleFinder finder = new ModuleFinder() {
            public Optional<ModuleReference> find(String name) { return Optional.of(module).filter(it -> name.equals("plugin")); }
            public Set<ModuleReference> findAll() { return Set.of(module); }
        };
        Mover loader = new Mover();
        Configuration configuration = ModuleLayer.boot().configuration().resolve(finder, ModuleFinder.of(), Set.of("plugin"));
        ModuleLayer.boot().defineModules(configuration, name -> loader);
        try {
            ((Runnable) loader.definePlugin().getConstructor().newInstance()).run();
        } catch (IllegalAccessError e) {
            System.out.println(e);
        }
    }
}
