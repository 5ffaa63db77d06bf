// verdict: finite|unknown
// loop: NamesStayOutOfTable.spinsForLong
// ends: yes
// flags: -XX:-TieredCompilation
// A check meets a literal and the names of a class and a method. None of them may be interned afterwards.

public class NamesStayOutOfTable {
    /** C2 does not compile what has never run. C1 would inline it, and resolve its literal. */
    static class Rarely {
        static int describe() { return "never printed".length() + Rarely[].class.getName().length(); }
        static void load() { }
    }

    static long spinsForLong(long hash) {
        for (long n = 0; n != 700_000_000L; n++) {
            hash = hash * 31 + n * hash;
            if (n == -1 || n == 800_000_000L) hash += Rarely.describe();
        }
        return hash;
    }

    public static void main(String[] args) {
        Rarely.load();
        spinsForLong(args.length);
        for (String marked : new String[] {"-never printed", "-[LNamesStayOutOfTable$Rarely;", "-spinsForLong"}) {
            String text = marked.substring(1);
            if (text.intern() != text) throw new AssertionError(text + " was interned");
        }
    }
}
