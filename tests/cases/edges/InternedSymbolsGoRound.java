// verdict: infinite
// loop: InternedSymbolsGoRound.main
// ends: no
// Names that no literal spells are interned in each turn, and looked up by identity.
import java.util.IdentityHashMap;
import java.util.Map;

public class InternedSymbolsGoRound {
    public static void main(String[] args) {
        Map<String, String> aliases = new IdentityHashMap<>();
        String first = "name".concat("1").intern();
        String second = "name".concat("2").intern();
        aliases.put(first, second);
        aliases.put(second, first);
        String name = first;
        while (name != null) {
            String symbol = name.intern();
            name = aliases.get(symbol);
        }
    }
}
