// verdict: infinite
// loop: EqualIsNotSame.spin
// ends: no
// The state equals the literal but is another string. A path that is not yet taken uses a literal and a JDK class.
import java.util.HashMap;
import java.util.Map;

public class EqualIsNotSame {
    static class Labels {
        static int of(Map<String, Integer> weights) {
            Object weight = weights.get("heavy");
            return weight instanceof java.util.concurrent.ConcurrentHashMap ? 0 : 1;
        }
        static void load() { }
    }

    static int spin(String state, Map<String, Integer> weights) {
        int sum = 0;
        for (long n = 0; state != "done"; n++) {
            if (n < 0) sum += Labels.of(weights);
        }
        return sum;
    }

    public static void main(String[] args) {
        Labels.load();
        Map<String, Integer> weights = new HashMap<>();
        weights.put("hea".concat("vy"), 1);
        spin("do".concat("ne"), weights);
    }
}
