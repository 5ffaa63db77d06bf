// verdict: infinite
// loop: com.fasterxml.jackson.core.json.UTF8StreamJsonParser._skipColon
// ends: no
// jars: jackson-core-2.1.0.jar
// report: https://github.com/FasterXML/jackson-core/issues/38
// The parser skips the white space before a colon without reading the next byte.
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.io.SerializedString;
import java.io.IOException;
import java.nio.charset.StandardCharsets;

public class JacksonSpaceBeforeColon {
    public static void main(String[] args) throws IOException {
        byte[] order = "{\"quantity\" : 12, \"unit\": \"crate\"}".getBytes(StandardCharsets.UTF_8);
        try (JsonParser parser = new JsonFactory().createJsonParser(order)) {
            parser.nextToken();
            System.out.println(parser.nextFieldName(new SerializedString("quantity")));
        }
    }
}
