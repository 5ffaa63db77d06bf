// verdict: infinite
// loop: com.openhtmltopdf.layout.InlineBoxing.layoutContent
// ends: late
// jars: openhtmltopdf-pdfbox-1.0.4.jar openhtmltopdf-core-1.0.4.jar pdfbox-2.0.20.jar fontbox-2.0.20.jar xmpbox-2.0.20.jar graphics2d-0.26.jar commons-logging-1.2.jar
// flags: -Xmx2g
// report: https://github.com/danfickle/openhtmltopdf/issues/615
// A float leaves the line no room, and the line breaker adds empty lines until the heap is full.
import com.openhtmltopdf.pdfboxout.PdfRendererBuilder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

public class OpenHtmlFloatedTable {
    private static final String PAGE = """
            <html>
              <body style="word-wrap: break-word">
                <table style="width: 100%; float: left; margin: 1px"><tbody><tr></tr></tbody></table>
                <p>Total</p>
              </body>
            </html>
            """;

    public static void main(String[] args) throws IOException {
        ByteArrayOutputStream pdf = new ByteArrayOutputStream();
        new PdfRendererBuilder().useFastMode().withHtmlContent(PAGE, null).toStream(pdf).run();
        System.out.println(pdf.size());
    }
}
