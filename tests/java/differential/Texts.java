import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Texts that are known by their start, or by what they contain. A loop is infinite only if the models agree with it. */
final class Texts {
    private static final String REST = ".".repeat(600);
    /** More laps than the thread takes before it is thrown out. */
    private static final int MANY = 2_000;

    private Texts() {}

    public static void main(String[] args) {
        Trials.dawdle();
        strings();
        builders();
    }

    /** Slow laps let the texts be short. JDK 11 copies a text letter by letter, which takes long in single steps. */
    private static void linger() {
        Trials.dawdle();
        Trials.dawdle();
        Trials.dawdle();
        Trials.dawdle();
        Trials.dawdle();
        Trials.dawdle();
    }

    private static void rewrite(String verdicts, String name, String start, Predicate<String> test,
            UnaryOperator<String> change) {
        test.test(change.apply(start));
        Trials.expect(verdicts, name, () -> {
            for (String text = start; test.test(text); text = change.apply(text)) {
                linger();
            }
        });
    }

    private static void strings() {
        rewrite("infinite", "the first match", "a & b" + REST,
                text -> text.indexOf('&') == 2 && text.charAt(0) == 'a' && text.startsWith("a &") && text.length() > 9,
                text -> text.replaceFirst("&", "&;"));
        rewrite("infinite", "wide letters", "\u20ac&" + REST, text -> text.indexOf("&", 1) == 1 && !text.isEmpty(),
                text -> text.replaceFirst("&", "&\u20ac"));
        rewrite("infinite", "a match that moves on", REST + "'", text -> text.contains("'"),
                text -> text.replace("'", "\\'"));
        rewrite("infinite", "cut and joined", "a<b" + REST, text -> text.indexOf('<') >= 0, text -> {
            int at = text.indexOf('<');
            return text.substring(0, at) + "<<" + text.substring(at + 1);
        });
        String many = "&".repeat(MANY);
        rewrite(Trials.UNPROVED, "exit when the matches are used up", many, text -> text.contains("&"),
                text -> text.replaceFirst("&", "and"));
        rewrite(Trials.UNPROVED, "exit when the text is used up", many, text -> text.startsWith("&"),
                text -> text.substring(1));
        rewrite(Trials.UNPROVED, "exit on the length", "&" + REST, text -> text.length() < Effects.FAR,
                text -> text.concat(";"));
        rewrite(Trials.UNPROVED, "exit by a pattern", "." + many, text -> text.indexOf('&') > 0,
                text -> text.replaceFirst("\\.&", "."));
    }

    private static void builders() {
        Trials.expect("infinite", "a builder keeps its match", () -> {
            StringBuilder text = new StringBuilder("a & b" + REST);
            while (text.indexOf("&") == 2 && text.charAt(0) == 'a') {
                text.replace(2, 3, "&;").insert(3, '-').delete(3, 4).append('.');
                linger();
            }
        });
        Trials.expect(Trials.UNPROVED, "exit when a builder is used up", () -> {
            StringBuilder text = new StringBuilder("&".repeat(MANY));
            while (text.indexOf("&") == 0) {
                text.delete(0, 1);
                linger();
            }
        });
        Trials.expect(Trials.UNPROVED, "exit when a builder's match has moved far", () -> {
            StringBuilder text = new StringBuilder("&" + REST);
            while (text.indexOf("&") < Effects.FAR) {
                text.insert(0, ' ');
                linger();
            }
        });
    }
}
