// verdict: infinite
// ends: no
// Arguments: ring or period, and its length.
public class Sized {
    static final class Node {
        int value;
        Node next;
    }

    static Node ring(int size) {
        Node head = new Node();
        Node tail = head;
        for (int i = 1; i < size; i++) {
            tail = tail.next = new Node();
            tail.value = i;
        }
        tail.next = head;
        return head;
    }

    static void search(Node node, int wanted) {
        while (node != null && node.value != wanted) node = node.next;
    }

    /** The product keeps a solver from seeing through it, so the whole period must be followed. */
    static void stride(int length) {
        for (long position = 0; position * position % 1_000_003 != 2; position = (position + 7) % length) {}
    }

    public static void main(String[] args) {
        int length = Integer.parseInt(args[1]);
        if (args[0].equals("ring")) search(ring(length), -1);
        else stride(length);
    }
}
