// loop: LinkIsCheckedEarly.spin
// ends: yes
// Each link is checked for null before it becomes the current node.
public class LinkIsCheckedEarly {
    static class Node { Node next; int value; }

    static Node first = new Node();

    static void spin() {
        Node node = first;
        if (node == null) return;
        while (true) {
            Node next = node.next;
            next.value++;
            node = next;
            Thread.yield();
        }
    }

    public static void main(String[] args) throws Exception {
        Thread thread = new Thread(LinkIsCheckedEarly::spin);
        thread.start();
        thread.join();
    }
}
