// verdict: finite
// loop: SlowWalkOverList.digest
// ends: late
// A walk over a short list that nothing writes, with hours of work at each node.
public class SlowWalkOverList {
    record Node(long rounds, Node next) { }

    static long digest(Node node) {
        long hash = 1;
        for (; node != null; node = node.next) {
            for (long round = 0; round < node.rounds; round++) hash = hash * 31 + round;
        }
        return hash;
    }

    public static void main(String[] args) {
        Node list = null;
        for (int i = 1; i <= 5; i++) list = new Node(i * 1_000_000_000_000L, list);
        System.out.println(digest(list));
    }
}
