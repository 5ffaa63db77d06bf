// verdict: infinite|stuck
// loop: Walker.last
// ends: no
// maven: org.mockito:mockito-core:5.14.2 net.bytebuddy:byte-buddy:1.15.4 net.bytebuddy:byte-buddy-agent:1.15.4 org.objenesis:objenesis:3.3
// flags: -Dnet.bytebuddy.experimental=true
// Mockito has rewritten the loop's method, so its instructions and its handler are no longer where javac put them.
import static org.mockito.Mockito.mock;

public class RingInMockedClass {
    static final class Node {
        Node next = this;
    }

    public static class Walker {
        Node last(Node node) {
            try {
                while (node.next != null) node = node.next;
            } catch (NullPointerException e) {
                return null;
            }
            return node;
        }
    }

    public static void main(String[] args) {
        mock(Walker.class);
        new Walker().last(new Node());
    }
}
