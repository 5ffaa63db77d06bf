// loop: InitialiserExits.spin
// ends: yes
// A late lap is the first to use a class whose initialiser ends the JVM.
public class InitialiserExits {
    static class Last {
        static int value;

        static { System.exit(0); }
    }

    static void spin() { for (int i = 0; ; i++) if (i == 100) Last.value++; }

    public static void main(String[] args) { spin(); }
}
