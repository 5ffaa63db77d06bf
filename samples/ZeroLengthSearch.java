// verdict: infinite
// loop: samples.ZeroLengthSearch.findLast
// ends: no
package samples;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An editor's backward search, in the style of a jEdit bug. It finds the last match by resuming at the end of each
 * one, and a match of length zero ends where it began.
 */
public class ZeroLengthSearch {
    static int findLast(Pattern pattern, String text) {
        Matcher matcher = pattern.matcher(text);
        int last = -1;
        int offset = 0;
        while (offset < text.length() && matcher.find(offset)) {
            last = matcher.start();
            offset = matcher.end();
        }
        return last;
    }

    public static void main(String[] args) {
        System.out.println(findLast(Pattern.compile("[0-9]*"), "12 monkeys"));
    }
}
