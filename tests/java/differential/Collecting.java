import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** Collections that are too large to follow, and so have a summary. */
final class Collecting {
    private static final int FAR = Effects.FAR;
    /** More laps than a search runs ahead, or than a thread that dawdles takes while it is checked. */
    private static final int DEEP = 100_000;

    /** A key whose own methods fail for a far number. */
    static final class Ticket {
        private final long number;
        private final boolean tires;

        Ticket(long number, boolean tires) {
            this.number = number;
            this.tires = tires;
        }

        @Override
        public int hashCode() {
            return (int) number;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Ticket && ((Ticket) other).number == number / (tires && number == FAR ? 0 : 1);
        }
    }

    static final class Node {
        private Node next;
        private int mark;

        Node(Node next) {
            this.next = next;
        }
    }

    private Collecting() {}

    public static void main(String[] args) throws Exception {
        maps();
        mapValues();
        workLists();
        priorities();
        blockingQueues();
        carriedElement();
        indexedLists();
        buffers();
        rings();
    }

    private static <K> Map<K, Object> filled(Map<K, Object> map, LongFunction<K> key) {
        for (long number = -100; number < 0; number++) {
            map.put(key.apply(number), "");
        }
        return map;
    }

    private static void maps() throws Exception {
        List<Supplier<Map<Long, Object>>> kinds = List.of(HashMap::new, LinkedHashMap::new, TreeMap::new);
        for (Supplier<Map<Long, Object>> kind : kinds) {
            Map<Long, Object> map = filled(kind.get(), number -> number);
            Effects.spin("infinite", "growing " + map.getClass().getSimpleName(), lap -> {
                map.put(lap, "");
                return !map.isEmpty() && map.size() > 0;
            });
        }
        Set<Ticket> tickets = new HashSet<>();
        Set<Long> descending = new TreeSet<>((one, other) -> Long.compare(other, one));
        for (long number = -100; number < 0; number++) {
            tickets.add(new Ticket(number, false));
            descending.add(number);
        }
        Map<Long, Object> sized = filled(new HashMap<>(), number -> number);
        Effects.spin("infinite", "own keys", lap -> tickets.add(new Ticket(lap, false)) || true);
        Effects.spin("infinite", "own comparator", lap -> descending.add(lap) || true);
        Effects.spin(Trials.UNPROVED, "exit on a map's size", lap -> sized.put(lap, "") != sized && sized.size() < FAR);
        Set<Long> seen = new HashSet<>(sized.keySet());
        Effects.spin(Trials.UNPROVED, "exit on a repeat", lap -> seen.add(lap == FAR ? -1L : lap + FAR) || lap == 0);
        Map<Ticket, Object> tiring = filled(new HashMap<>(), number -> new Ticket(number, true));
        Effects.spin(Trials.UNPROVED, "exit by equals", lap -> tiring.put(new Ticket(lap, true), "") != tiring || true);
        Map<Long, Object> failing = filled(new TreeMap<>((a, b) -> Long.compare(a + 1 / (FAR - a), b)), it -> it);
        Effects.spin(Trials.UNPROVED, "exit by a comparator", lap -> failing.put(lap, "") != failing || true);
        Map<Object, Object> mixed = filled(new TreeMap<>(), number -> number);
        Effects.spin(Trials.UNPROVED, "exit on another kind of key", lap -> {
            mixed.put(lap == FAR ? "far" : (Object) lap, "");
            return true;
        });
        Map<Long, Object> watched = filled(new TreeMap<>(), number -> number);
        Map.Entry<Long, Object> entry = watched.entrySet().iterator().next();
        Effects.spin(Trials.UNPROVED, "exit on a kept entry", lap -> {
            watched.put(lap == FAR ? -100L : lap, null);
            return entry.getValue() != null;
        });
        damagedTree();
    }

    /** A key of another class lies where only a far lap looks. */
    private static void damagedTree() throws ReflectiveOperationException {
        Map<Long, Object> map = filled(new TreeMap<>(), number -> number);
        Map.Entry<Long, Object> first = map.entrySet().iterator().next();
        Field access = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        access.setAccessible(true);
        Object unsafe = access.get(null);
        Object offset = unsafe.getClass().getMethod("objectFieldOffset", Field.class)
                .invoke(unsafe, first.getClass().getDeclaredField("key"));
        unsafe.getClass().getMethod("putObject", Object.class, long.class, Object.class)
                .invoke(unsafe, first, offset, "no number");
        Effects.spin(Trials.UNPROVED, "exit on a foreign key", lap -> {
            map.put(lap == FAR ? Long.MIN_VALUE : lap, "");
            return true;
        });
    }

    private static Map<Long, Number> counts() {
        Map<Long, Number> counts = new HashMap<>();
        for (long key = -100; key < 0; key++) {
            counts.put(key, 1);
        }
        return counts;
    }

    private static void mapValues() {
        Map<Long, Number> counts = counts();
        Effects.spin("infinite", "counting in a map", lap -> {
            counts.put(lap, counts.getOrDefault(lap, 0).intValue() + 1);
            counts.merge(lap / 2, 1, (old, one) -> old.intValue() + one.intValue());
            counts.remove(-lap);
            return counts.computeIfAbsent(lap + 1, key -> 0) instanceof Integer;
        });
        Map<Long, Number> mixed = counts();
        mixed.put((long) FAR, 0.5);
        Effects.spin(Trials.UNPROVED, "exit on a value of another class",
                lap -> mixed.computeIfAbsent(lap, key -> 0) instanceof Integer);
        Map<Long, Number> shrinking = counts();
        for (long key = 0; key < DEEP; key++) {
            shrinking.put(key, 1);
        }
        Effects.spin(Trials.UNPROVED, "exit on a map that runs empty", lap -> {
            Trials.dawdle();
            shrinking.put(lap - 100, 1);
            shrinking.remove(lap - 100);
            return !shrinking.isEmpty();
        });
    }

    private static void priorities() {
        Queue<Ticket> open = new PriorityQueue<>((one, other) -> Long.compare(one.number, other.number));
        Queue<Ticket> failing = new PriorityQueue<>((one, other) -> (int) (1 / (one.number + other.number - FAR)));
        for (long number = 0; number < 100; number++) {
            open.add(new Ticket(number, false));
            failing.add(new Ticket(number, false));
        }
        Effects.spin("infinite", "a priority queue that never runs empty", lap -> {
            long distance = open.poll().number;
            return open.add(new Ticket(distance + 2, false)) && open.add(new Ticket(distance + 3, false));
        });
        Effects.spin(Trials.UNPROVED, "exit by a queue's comparator", lap -> failing.add(new Ticket(lap, false)));
        Queue<Object> mixed = new PriorityQueue<>(Collections.nCopies(100, "a"));
        Effects.spin(Trials.UNPROVED, "exit on what has no order", lap -> mixed.add(lap == FAR ? (Object) 1 : "b"));
    }

    private static void blockingQueues() {
        BlockingQueue<String> open = with(new LinkedBlockingQueue<>(), 100, "a");
        Effects.spin("infinite", "taking and putting", lap -> {
            open.put(open.take());
            return open.offer("a");
        });
        BlockingQueue<String> bounded = with(new LinkedBlockingQueue<>(FAR), 100, "a");
        Effects.spin(Trials.UNPROVED, "exit on a full queue", lap -> bounded.offer("a"));
        BlockingQueue<String> roomy = with(new LinkedBlockingQueue<>(), 100, "a");
        Effects.spin(Trials.UNPROVED, "exit on the room left", lap -> roomy.add("a") && roomy.remainingCapacity() > FAR);
        Effects.spin(Trials.UNPROVED, "exit by an interrupt", lap -> {
            if (lap == FAR) {
                Thread.currentThread().interrupt();
            }
            open.put("a");
            return true;
        });
    }

    private static void search(String verdicts, String name, Queue<String> open, Map<String, List<String>> edges) {
        String step = open.getClass().getSimpleName() + " " + name;
        boolean mayEnd = verdicts.equals(Trials.UNPROVED);
        Effects.spin(verdicts, step, lap -> {
            if (mayEnd) {
                Trials.dawdle();
            }
            String next = open.poll();
            open.addAll(edges.getOrDefault(next, List.of()));
            return !next.equals("goal") && !open.isEmpty();
        });
    }

    private static <C extends Collection<String>> C with(C collection, int count, String... items) {
        for (int index = 0; index < count; index++) {
            collection.addAll(Arrays.asList(items));
        }
        return collection;
    }

    private static void workLists() {
        Map<String, List<String>> cycle = Map.of("a", List.of("b", "leaf"), "b", List.of("a", "a"));
        Map<String, List<String>> tree = Map.of("a", List.of("leaf", "leaf"));
        List<Supplier<Queue<String>>> kinds = List.of(ArrayDeque::new, LinkedList::new, ConcurrentLinkedQueue::new,
                LinkedBlockingQueue::new);
        for (Supplier<Queue<String>> kind : kinds) {
            search("infinite", "on a cycle with leaves", with(kind.get(), 10_000, "a", "b"), cycle);
            Queue<String> hiding = with(with(with(kind.get(), DEEP, "a"), 1, "goal"), 100, "a");
            search(Trials.UNPROVED, "with the goal in the middle", hiding, cycle);
        }
        search(Trials.UNPROVED, "that drains", with(new LinkedList<>(), DEEP, "a"), tree);
        search(Trials.UNPROVED, "that drains", with(new ConcurrentLinkedQueue<>(), DEEP, "a"), tree);
        Queue<Object> things = new LinkedList<>();
        for (int count = 0; count < DEEP; count++) {
            things.add(new Object());
        }
        Object wanted = new Object();
        int hash = wanted.hashCode();
        things.add(wanted);
        Effects.spin(Trials.UNPROVED, "exit on an element's identity hash", lap -> {
            Trials.dawdle();
            return things.poll().hashCode() != hash && things.add(new Object());
        });
        Queue<String> stillborn = with(new ArrayDeque<>(), DEEP, "leaf");
        search(Trials.UNPROVED, "with no item of the cycle", stillborn, cycle);
    }

    /** The element in hand may be the one that the loop changes by another name. */
    private static void carriedElement() {
        Node special = new Node(null);
        Queue<Node> nodes = new ArrayDeque<>();
        for (int count = 0; count < DEEP; count++) {
            nodes.add(count == DEEP / 2 ? special : new Node(null));
        }
        Trials.expect(Trials.UNPROVED, "exit on an element that changes in hand", () -> {
            int laps = 0;
            for (Node inHand = new Node(null); ; inHand = nodes.poll()) {
                int before = inHand.mark;
                special.mark ^= 1;
                if (++laps > DEEP / 4 && inHand.mark != before) {
                    return;
                }
                nodes.add(new Node(null));
                Trials.dawdle();
            }
        });
    }

    private static void indexedLists() {
        List<String> names = with(new ArrayList<>(), 20, "lib");
        Trials.expect("infinite", "appending while indexing", () -> {
            for (int index = 19; index < names.size(); index++) {
                names.add(names.get(index));
                Thread.yield();
            }
        });
        List<String> linked = with(new LinkedList<>(), 20, "lib");
        Effects.spin("infinite", "a linked list that only grows", lap -> linked.add("lib") && !linked.isEmpty());
        List<String> mixed = with(with(with(new ArrayList<>(), DEEP, "lib"), 1, "app"), 100, "lib");
        Trials.expect(Trials.UNPROVED, "exit on an element ahead", () -> {
            for (int index = 0; mixed.get(index).startsWith("lib"); index++) {
                mixed.add(mixed.get(index));
                Trials.dawdle();
            }
        });
        List<String> stack = with(new ArrayList<>(), DEEP, "lib");
        Effects.spin(Trials.UNPROVED, "exit on a list that shrinks", lap -> {
            Trials.dawdle();
            return stack.remove(stack.size() - 1) != null;
        });
    }

    private static void buffers() {
        byte[][] buffer = {new byte[1 << 26]};
        int[] used = {0};
        Effects.Lap append = lap -> {
            if (used[0] == buffer[0].length) {
                byte[] larger = new byte[buffer[0].length * 2];
                System.arraycopy(buffer[0], 0, larger, 0, used[0]);
                buffer[0] = larger;
            }
            buffer[0][used[0]++] = 'c';
            return true;
        };
        Effects.spin("infinite", "a buffer that doubles", append);
        Effects.spin(Trials.UNPROVED, "exit on a buffer's length", lap -> append.goesOn(lap) && buffer[0].length < FAR);
    }

    private static Node chain(Node last) {
        Node first = last;
        for (int count = 0; count < DEEP; count++) {
            first = new Node(first);
        }
        return first;
    }

    private static Node ring() {
        Node last = new Node(null);
        last.next = chain(last);
        return last;
    }

    /** In the given lap it links in a node that leads nowhere. */
    private static void duplicate(String verdicts, String name, Node start, long openingLap) {
        Trials.expect(verdicts, name, () -> {
            long lap = 0;
            for (Node node = start; node != null; node = node.next.next) {
                node.next = new Node(openingLap > 0 && ++lap == openingLap ? null : node.next);
                Trials.dawdle();
            }
        });
    }

    private static void rings() {
        duplicate("infinite", "duplicating each node of a ring", ring(), 0);
        duplicate(Trials.UNPROVED, "exit at the end of a chain", chain(new Node(null)), 0);
        duplicate(Trials.UNPROVED, "exit from a ring that it opens", ring(), FAR);
        Node last = ring();
        Node[] anchor = {last};
        Node untouched = last.next;
        Trials.expect(Trials.UNPROVED, "exit on a node that it has changed", () -> {
            for (Node node = untouched; anchor[0].next == untouched; node = node.next.next) {
                node.next = new Node(node.next);
                Trials.dawdle();
            }
        });
    }
}
