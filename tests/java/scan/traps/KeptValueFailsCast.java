// loop: KeptValueFailsCast.spin
// ends: yes
// A late lap casts the argument to a class that it lacks.
import java.util.concurrent.FutureTask;

public class KeptValueFailsCast {
    static void note() { }

    static void spin(Object it) { for (int i = 0; ; i++) { note(); if (i == 50) it = (String) it; } }

    public static void main(String[] args) { new FutureTask<>(() -> spin(1), 0).run(); }
}
