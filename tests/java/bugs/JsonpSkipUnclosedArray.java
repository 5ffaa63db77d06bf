// verdict: infinite
// loop: org.glassfish.json.JsonParserImpl$ArrayContext.skip
// ends: no
// jars: javax.json-1.1.2.jar javax.json-api-1.1.2.jar
// report: https://github.com/jakartaee/jsonp-api/issues/242
// skipArray counts brackets and ignores every other token, the end of the input included.
import java.io.StringReader;
import javax.json.Json;
import javax.json.stream.JsonParser;

public class JsonpSkipUnclosedArray {
    public static void main(String[] args) {
        try (JsonParser parser = Json.createParser(new StringReader("[[0, 0], [4, 3], [7, "))) {
            parser.next();
            parser.skipArray();
            System.out.println(parser.getLocation());
        }
    }
}
