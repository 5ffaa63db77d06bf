// verdict: infinite
// loop: org.codehaus.jettison.json.JSONTokener.nextClean
// ends: no
// jars: jettison-1.4.1.jar
// report: https://github.com/jettison-json/jettison/issues/36
// After a star at the end of the text, the tokener steps back without having advanced, and reads the star again.
import org.codehaus.jettison.json.JSONArray;
import org.codehaus.jettison.json.JSONException;

public class JettisonOpenComment {
    public static void main(String[] args) throws JSONException {
        System.out.println(new JSONArray("[80, 443, /* more ports *"));
    }
}
