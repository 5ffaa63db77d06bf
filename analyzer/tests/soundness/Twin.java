import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** The base of a loop's twin, which counts its laps and notices when an operation wraps around. */
public class Twin {
    /** What a caught exception costs, in laps. */
    private static final int CATCH_COST = 60;

    private static long laps;
    private static long fuel;
    private static boolean isCapped;
    private static boolean hasWrapped;

    /** The request is the twin's number, its fuel, and the words of `start.rs` in their order. */
    public static String fate(long[] request) throws ReflectiveOperationException {
        Object[] arguments = setUp(Arrays.stream(request).skip(2).iterator());
        laps = 0;
        fuel = request[1];
        isCapped = false;
        hasWrapped = false;
        try {
            Class.forName("Twin" + request[0]).getDeclaredMethods()[0].invoke(null, arguments);
        } catch (InvocationTargetException thrown) {
            if (thrown.getCause() instanceof Error error) {
                throw error;
            }
        }
        return !isCapped + " " + hasWrapped + " " + laps;
    }

    private static Object[] setUp(java.util.PrimitiveIterator.OfLong words) {
        Object[] arguments = {
            (int) words.nextLong(), (int) words.nextLong(), (int) words.nextLong(), words.nextLong(), words.nextLong(),
            Float.intBitsToFloat((int) words.nextLong()), Double.longBitsToDouble(words.nextLong()),
            null, null, null, null,
        };
        Statics.i = (int) words.nextLong();
        Statics.j = words.nextLong();
        Node[] nodes = new Node[(int) words.nextLong()];
        int link = (int) words.nextLong();
        int second = (int) words.nextLong();
        int odd = (int) words.nextLong();
        int n = (int) words.nextLong();
        long m = words.nextLong();
        for (int index = nodes.length - 1; index >= 0; index--) {
            Node next = index + 1 < nodes.length ? nodes[index + 1] : null;
            nodes[index] = index == odd ? new Odd(n, next) : new Node(n, next);
            nodes[index].m = m;
        }
        nodes[nodes.length - 1].next = link < 0 ? null : nodes[link % nodes.length];
        arguments[7] = nodes[0];
        arguments[8] = Statics.node = nodes[second % nodes.length];
        int[] u = new int[(int) words.nextLong()];
        Arrays.fill(u, (int) words.nextLong());
        int[] v = u.clone();
        int mark = (int) words.nextLong();
        if (mark >= 0 && mark < u.length) {
            u[mark] ^= 1;
        }
        arguments[9] = u;
        arguments[10] = words.nextLong() == 0 ? v : u;
        return arguments;
    }

    static boolean isOutOfFuel() {
        laps++;
        isCapped = --fuel < 0;
        return isCapped;
    }

    static void noteCatch() {
        fuel -= CATCH_COST;
    }

    private static int narrow(long exact) {
        hasWrapped |= exact != (int) exact;
        return (int) exact;
    }

    static int add(int left, int right) {
        return narrow((long) left + right);
    }

    static int subtract(int left, int right) {
        return narrow((long) left - right);
    }

    static int multiply(int left, int right) {
        return narrow((long) left * right);
    }

    static long add(long left, long right) {
        long sum = left + right;
        hasWrapped |= ((left ^ sum) & (right ^ sum)) < 0;
        return sum;
    }

    static long subtract(long left, long right) {
        long difference = left - right;
        hasWrapped |= ((left ^ right) & (left ^ difference)) < 0;
        return difference;
    }

    static long multiply(long left, long right) {
        long product = left * right;
        hasWrapped |= Math.multiplyHigh(left, right) != product >> 63;
        return product;
    }
}

// The loops and their twins share what follows, so nothing in it may wrap around.

interface Mixer {
    default int mix(int value) {
        return value;
    }
}

class Node implements Mixer, Cloneable {
    int n;
    long m;
    short h;
    Node next;

    Node(int n, Node next) {
        this.n = n;
        this.next = next;
    }

    int get() {
        return n;
    }

    synchronized void set(int value) {
        n = value;
    }

    Node copy() {
        try {
            return (Node) clone();
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }
}

class Odd extends Node {
    /** Hides the field of a node. */
    int n;

    Odd(int n, Node next) {
        super(n, next);
    }

    @Override
    public int mix(int value) {
        return value | 1;
    }

    @Override
    void set(int value) {
        n = value;
    }
}

class Statics {
    static int i;
    static long j;
    static Node node;

    static void refuse(boolean isWrong) {
        if (isWrong) {
            throw new IllegalStateException();
        }
    }
}
