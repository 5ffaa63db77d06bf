// verdict: infinite
// loop: samples.CircularList.contains
// ends: no
package samples;

/** Searches a linked list for a value that it lacks. The last node points back to the first. */
public class CircularList {
    static final class Node {
        final int value;
        Node next;

        Node(int value, Node next) {
            this.value = value;
            this.next = next;
        }
    }

    static boolean contains(Node head, int wanted) {
        for (Node node = head; node != null; node = node.next) {
            if (node.value == wanted) {
                return true;
            }
        }
        return false;
    }

    public static void main(String[] args) {
        Node last = new Node(30, null);
        Node head = new Node(10, new Node(20, last));
        last.next = head;
        System.out.println(contains(head, 40));
    }
}
