// loop: CalleeWalksToNull.spin
// ends: yes
// The callee follows a link until its own null check fails.
public class CalleeWalksToNull {
    static class Node { Node next; }

    static Node after(Node node) { return node.next; }

    static void spin() {
        for (Node node = new Node(); ; ) node = after(node);
    }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(CalleeWalksToNull::spin);
        thread.start();
        thread.join();
    }
}
