// ends: yes
// jars: jakarta.servlet-api-5.0.0.jar javax.servlet-api-4.0.1.jar jts-core-1.17.0.jar lucene-core-8.5.2.jar lucene-queryparser-8.5.2.jar org.osgi.core-5.0.0.jar org.osgi.service.jdbc-1.0.0.jar
// Loads and links, and so verifies, every class of each jar that is named. Prints a line for each that fails.
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Collections;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

public class LinkAll {
    static void linkAll(File file) throws IOException {
        int linked = 0;
        URL[] path = {file.toURI().toURL()};
        try (JarFile jar = new JarFile(file); URLClassLoader loader = new URLClassLoader(path)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName();
                if (!name.endsWith(".class") || name.startsWith("META-INF/") || name.equals("module-info.class")) {
                    continue;
                }
                try {
                    // HotSpot links a class before it lists its constructors.
                    Class.forName(name.replace(".class", "").replace('/', '.'), false, loader).getConstructors();
                    linked++;
                } catch (ClassNotFoundException | LinkageError error) {
                    System.out.println(name + ": " + error);
                }
            }
        }
        System.out.println(file.getName() + ": linked " + linked);
    }

    public static void main(String[] args) throws IOException {
        for (String jar : args) {
            linkAll(new File(jar));
        }
    }
}
