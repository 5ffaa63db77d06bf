import java.lang.management.ManagementFactory;

/** Prints its argument, and the JVM's arguments that load a native agent. */
public class ShowAgent {
    public static void main(String[] args) {
        var arguments = ManagementFactory.getRuntimeMXBean().getInputArguments().stream();
        System.out.println(args[0] + " has " + arguments.filter(word -> word.startsWith("-agentpath:")).toList());
    }
}
