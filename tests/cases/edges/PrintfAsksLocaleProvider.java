// verdict: finite|unknown
// loop: PrintfAsksLocaleProvider.spin
// ends: yes
// flags: -Djava.locale.providers=SPI,CLDR -Xbootclasspath/a:.
// printf asks the application's provider for the digits of each locale in turn.
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.DecimalFormatSymbols;
import java.text.spi.DecimalFormatSymbolsProvider;
import java.util.Locale;

public class PrintfAsksLocaleProvider extends DecimalFormatSymbolsProvider {
    static final Locale FIRST = Locale.forLanguageTag("xx");
    static final Locale SECOND = Locale.forLanguageTag("yy");
    static DecimalFormatSymbols symbols;
    static long calls;

    public PrintfAsksLocaleProvider() { }

    @Override public Locale[] getAvailableLocales() { return new Locale[] {FIRST, SECOND}; }

    @Override public DecimalFormatSymbols getInstance(Locale locale) {
        calls++;
        return symbols;
    }

    static void spin(PrintStream out) {
        while (calls < 4_000_000) out.printf(FIRST, "%d", 1).printf(SECOND, "%d", 2);
    }

    public static void main(String[] args) throws IOException {
        Path services = Files.createDirectories(Path.of("META-INF/services"));
        Files.writeString(services.resolve(DecimalFormatSymbolsProvider.class.getName()), "PrintfAsksLocaleProvider");
        symbols = new DecimalFormatSymbols(Locale.ROOT);
        spin(new PrintStream(OutputStream.nullOutputStream()));
    }
}
