// verdict: infinite
// loop: net.sf.json.util.JSONTokener.nextClean
// ends: no
// jars: json-lib-2.4-jdk15.jar ezmorph-1.0.6.jar commons-beanutils-1.8.0.jar commons-collections-3.2.1.jar commons-lang-2.5.jar commons-logging-1.2.jar
// report: https://github.com/kordamp/json-lib/issues/67
// The text ends on a star inside a comment, which the tokener reads again and again.
import net.sf.json.JSONObject;

public class JsonLibUnclosedComment {
    public static void main(String[] args) {
        System.out.println(JSONObject.fromObject("/* retries, in seconds *"));
    }
}
