// verdict: infinite
// loop: org.mozilla.javascript.Interpreter.interpretLoop
// ends: no
// jars: js.jar
// debs: librhino-java
package samples;

import org.mozilla.javascript.Context;

/** The circular list in JavaScript. The loop that the JVM runs is the dispatch loop of Rhino's interpreter. */
public class RhinoCircularList {
    private static final String SCRIPT = """
            function contains(head, wanted) {
                for (var node = head; node !== null; node = node.next) {
                    if (node.value === wanted) return true;
                }
                return false;
            }
            var last = { value: 30, next: null };
            var head = { value: 10, next: { value: 20, next: last } };
            last.next = head;
            contains(head, 40);
            """;

    private static final int INTERPRETED = -1;

    public static void main(String[] args) {
        try (Context context = Context.enter()) {
            context.setOptimizationLevel(INTERPRETED);
            System.out.println(context.evaluateString(context.initStandardObjects(), SCRIPT, "list.js", 1, null));
        }
    }
}
