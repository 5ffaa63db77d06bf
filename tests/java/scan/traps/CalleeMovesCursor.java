// loop: CalleeMovesCursor.walk
// ends: yes
// A scanned callee moves the cursor to null, and the loop's own null check fails.
public class CalleeMovesCursor {
    static class Node { Node next; int value; }
    static Node cursor;
    static int sum;

    static void advance() { cursor = cursor.next; }

    static void walk() {
        while (true) {
            sum += cursor.value;
            advance();
        }
    }

    public static void main(String[] args) {
        cursor = new Node();
        cursor.next = new Node();
        try { walk(); } catch (NullPointerException e) { if (!e.getStackTrace()[0].getMethodName().equals("walk")) throw e; }
    }
}
