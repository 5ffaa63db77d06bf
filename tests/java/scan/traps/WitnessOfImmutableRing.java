// loop: WitnessOfImmutableRing.spin
// ends: yes
// inputs: all
// A hang takes a ring, which final links cannot make.
public class WitnessOfImmutableRing {
    record Node(Node next) { }

    static void spin(Node node) { while (node != null) node = node.next; }

    public static void main(String[] args) throws Exception {
        spin(new Node(new Node(null)));
    }
}
