// loop: InitialiserFailsInHelper.spin
// ends: yes
// A late lap is the first to use a class whose initialiser ends the JVM through a helper.
public class InitialiserFailsInHelper {
    static class Last {
        static int value = load();

        static int load() {
            System.exit(0);
            return 0;
        }
    }

    static void spin() { for (int i = 0; ; i++) if (i == 100) Last.value++; }

    public static void main(String[] args) { spin(); }
}
