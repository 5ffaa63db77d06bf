// verdict: waiting
// loop: LoadsClassDuringCheck.spin
// ends: yes
// Reading a class file of java.base makes the JVM load another class, which the program needs afterwards.
import java.util.ArrayList;
import java.util.List;

public class LoadsClassDuringCheck {
    static void spin(List<Integer> list, long deadline) {
        while (System.nanoTime() < deadline) {
            try {
                list.get(5);
            } catch (IndexOutOfBoundsException expected) {
                continue;
            }
        }
    }

    public static void main(String[] args) {
        spin(new ArrayList<>(List.of(1)), System.nanoTime() + 2_000_000_000L);
        System.out.println(Object.class.getModule().isExported("jdk.internal.misc", LoadsClassDuringCheck.class.getModule()));
    }
}
