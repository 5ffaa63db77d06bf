// verdict: finite|unknown
// loop: LambdaClassOfOtherSite.spin
// ends: yes
// Several sites capture the same method. A late path tests which site's class its new lambda has.

public class LambdaClassOfOtherSite {
    static long hash;

    void idle() { }
    Runnable first() { return this::idle; }
    Runnable poison() { return this::idle; }
    Runnable last() { return this::idle; }

    void spin(Class<?> poison) {
        for (long n = 0; ; n++) {
            hash = hash * 31 + n * hash;
            if (n > 1_500_000_000L && poison.isInstance(poison())) return;
        }
    }

    public static void main(String[] args) {
        LambdaClassOfOtherSite sites = new LambdaClassOfOtherSite();
        sites.first().run();
        Runnable poison = sites.poison();
        sites.last().run();
        sites.spin(poison.getClass());
    }
}
