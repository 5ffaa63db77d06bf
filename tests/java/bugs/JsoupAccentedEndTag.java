// verdict: infinite
// loop: org.jsoup.parser.Tokeniser.read
// ends: no
// jars: jsoup-1.9.1.jar
// report: https://github.com/jhy/jsoup/issues/704
// The tokeniser sees a letter, then consumes ASCII letters only, so it never gets past the accent.
import org.jsoup.Jsoup;

public class JsoupAccentedEndTag {
    public static void main(String[] args) {
        System.out.println(Jsoup.parse("<style>h1 { color: teal }</styl\u00e9><h1>Menu</h1>").text());
    }
}
