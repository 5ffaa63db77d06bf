import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;
import java.lang.ref.PhantomReference;
import java.lang.ref.WeakReference;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** The models whose results are exact: the pure ones, and those of memory. */
final class Natives implements Cloneable {
    private static final Class<?>[] CLASSES = {
        Object.class, String.class, Runnable.class, Map.Entry.class, int.class, void.class, int[].class,
        String[][].class,
        Natives.class, new Instructions.Leaf().getClass(), Thread.currentThread().getState().getClass(),
        ((Runnable) Thread::yield).getClass(),
    };
    private static long counter;

    private byte small;
    private double real;
    private Object link;

    public static void main(String[] args) throws ReflectiveOperationException {
        Trials.same("Math", Natives::math);
        Trials.same("bits of floats", Natives::bits);
        Trials.same("Class", Natives::classes);
        Trials.same("arraycopy", Natives::arraycopy);
        Trials.same("clone", Natives::clones);
        Trials.same("reflected arrays", Natives::reflectedArrays);
        Trials.same("strings and boxes", Natives::text);
        Trials.same("references", Natives::references);
        Trials.same("atomics", Natives::atomics);
        Trials.same("heap buffers", Natives::buffers);
        Trials.same("threads and locks", Natives::threads);
        Trials.same("variable handles", variableHandles());
        Trials.same("method handles", methodHandles());
    }

    static void math(Digest digest) {
        for (double x : new double[] {-0d, 0.1, -2.5, 1e22, 1 / 0d, Double.NaN}) {
            digest.add(Math.sqrt(x)).add(Math.sin(x)).add(Math.cos(x)).add(Math.tan(x)).add(Math.asin(x));
            digest.add(Math.acos(x));
            digest.add(Math.atan(x)).add(Math.atan2(x, -3)).add(Math.sinh(x)).add(Math.cosh(x)).add(Math.tanh(x));
            digest.add(Math.exp(x)).add(Math.expm1(x)).add(Math.log(x)).add(Math.log10(x)).add(Math.log1p(x));
            digest.add(Math.pow(x, 0.3)).add(Math.cbrt(x)).add(Math.hypot(x, 3)).add(Math.IEEEremainder(x, 0.7));
            digest.add(StrictMath.sqrt(x)).add(StrictMath.sin(x)).add(StrictMath.pow(3, x)).add(StrictMath.log(x));
            digest.add(Math.abs(x)).add(Math.abs((float) x)).add(StrictMath.abs(x));
            // These read the raw bits, and those of a NaN are not known.
            if (!Double.isNaN(x)) {
                digest.add(Math.floor(x)).add(Math.rint(x)).add(Math.round(x)).add(Math.min(x, 0));
            }
        }
    }

    static void bits(Digest digest) {
        for (int index = 0; index < Arithmetic.INTS.length; index++) {
            digest.add(Float.intBitsToFloat(Arithmetic.INTS[index]));
            digest.add(Double.longBitsToDouble(Arithmetic.LONGS[index]));
            digest.add(Float.floatToIntBits(Arithmetic.FLOATS[index])).add(Arithmetic.DOUBLES[index]);
        }
    }

    static void classes(Digest digest) {
        for (Class<?> type : CLASSES) {
            digest.add(type.isInterface()).add(type.isArray()).add(type.isPrimitive()).add(type.isHidden());
            digest.add(type.getModifiers()).add(type.getSuperclass()).add(type.getName()).add(type.getComponentType());
            digest.add(type.isInstance(null)).add(type.isInstance("")).add(type.isInstance(new String[0][]));
            for (Class<?> other : CLASSES) {
                digest.add(type.isAssignableFrom(other));
            }
        }
        digest.add(MethodHandles.lookup().lookupClass());
    }

    static void arraycopy(Digest digest) throws Throwable {
        int[][] ranges = {
            {0, 1, 3}, {1, 0, 3}, {4, 4, 0}, {5, 0, 0}, {0, 5, 0}, {-1, 0, 1}, {0, -1, 1}, {0, 0, -1}, {2, 0, 3}, {0,
            2, 3},
            {1, 1, Integer.MAX_VALUE},
        };
        for (int[] range : ranges) {
            int[] numbers = {1, 2, 3, 4};
            digest.attempt(it -> System.arraycopy(numbers, range[0], numbers, range[1], range[2])).add(numbers);
        }
        Object[] operands = {
            null, "", new int[3], new long[3], new Object[] {"", null, 1}, new int[3][], new Integer[3],
        };
        for (Object source : operands) {
            for (Object target : operands) {
                digest.attempt(it -> System.arraycopy(source, 0, target, 0, 4));
            }
            String[] target = {null, "kept", "kept"};
            digest.attempt(it -> System.arraycopy(source, 0, target, 0, 3));
            digest.add(target[0] == null).add(target[1] == null).add(target[2] == null);
        }
    }

    static void clones(Digest digest) throws CloneNotSupportedException {
        Natives original = new Natives();
        original.real = 0.5;
        original.link = original;
        Natives copy = (Natives) original.clone();
        copy.small++;
        digest.add(copy == original).add(copy.link == original).add(copy.real).add(copy.small).add(original.small);
        int[] numbers = Arithmetic.INTS.clone();
        numbers[0]++;
        digest.add(numbers).add(Arithmetic.INTS).add(CLASSES.clone().getClass()).add(CLASSES.clone()[1]);
    }

    static void reflectedArrays(Digest digest) throws Throwable {
        Object[] arrays = {
            null, "", new byte[] {-1}, new char[] {'c'}, new boolean[1], new double[] {0.5}, new String[] {"s"},
        };
        for (Object array : arrays) {
            digest.attempt(it -> it.add(Array.getLength(array))).attempt(it -> it.add(Array.get(array, 0).hashCode()));
            digest.attempt(it -> it.add(Array.get(array, 0) == Array.get(array, 0))).attempt(it -> Array.get(array, 1));
            digest.attempt(it -> {
                Object copy = Array.newInstance(array.getClass(), 2);
                Array.set(copy, 1, array);
                it.add(copy.getClass()).add(Array.get(copy, 1) == array);
                Array.set(copy, 2, array);
            });
        }
        int[] numbers = (int[]) Array.newInstance(int.class, 2);
        Array.set(numbers, 1, 300);
        digest.add(numbers).attempt(it -> Array.newInstance(int.class, -1)).attempt(it -> Array.set(numbers, -1, 1));
    }

    static void text(Digest digest) throws Throwable {
        digest.add("\u20acuro".charAt(0)).add("\u20ac".concat("x")).add("same".intern() == "same");
        digest.add(String.valueOf('c'));
        digest.add(Integer.valueOf(127) == Integer.valueOf(127)).add(Long.valueOf(128) == Long.valueOf(128));
        digest.add(Integer.toString(-5)).add(Long.toHexString(-5)).add(Double.toString(0.1)).add(Float.toString(3e9f));
        digest.add(new StringBuilder().append(1).append('\u20ac').append(true).append(2L).toString());
        digest.add(new StringBuffer("b").append((String) null).toString());
        digest.add(new NullPointerException("said").getMessage());
        digest.attempt(it -> Character.toString(-1));
    }

    static void references(Digest digest) {
        WeakReference<Object> weak = new WeakReference<>(digest);
        PhantomReference<Object> phantom = new PhantomReference<>(digest, null);
        digest.add(weak.refersTo(digest)).add(weak.refersTo(weak)).add(phantom.refersTo(digest));
        weak.clear();
        phantom.clear();
        digest.add(weak.refersTo(digest)).add(weak.get() == null).add(phantom.refersTo(null));
    }

    static void atomics(Digest digest) {
        AtomicInteger number = new AtomicInteger(Integer.MAX_VALUE);
        digest.add(number.incrementAndGet()).add(number.compareAndSet(0, 1));
        digest.add(number.compareAndExchange(Integer.MIN_VALUE, 2));
        AtomicLongArray longs = new AtomicLongArray(Arithmetic.LONGS);
        digest.add(number.getAndSet(3)).add(longs.addAndGet(10, 1)).add(longs.compareAndSet(1, 1, 5)).add(longs.get(1));
        AtomicReference<Object> link = new AtomicReference<>();
        digest.add(link.compareAndSet(null, digest)).add(link.compareAndSet(null, link)).add(link.get() == digest);
        VarHandle.fullFence();
        VarHandle.acquireFence();
        VarHandle.releaseFence();
        VarHandle.storeStoreFence();
    }

    static void buffers(Digest digest) {
        for (ByteOrder order : new ByteOrder[] {ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN}) {
            ByteBuffer buffer = ByteBuffer.allocate(32).order(order);
            buffer.putLong(0x8182838485868788L).put((byte) -2).putInt(-3).putChar('\ufffe');
            buffer.putDouble(0.1).putFloat(-2.5f);
            for (int at = 0; at < 9; at++) {
                digest.add(buffer.getLong(at)).add(buffer.getInt(at)).add(buffer.getShort(at)).add(buffer.getChar(at));
            }
            digest.add(buffer.getDouble(15)).add(buffer.getFloat(23));
        }
        int[] copied = new int[8];
        ByteBuffer bytes = ByteBuffer.allocate(32).order(ByteOrder.nativeOrder());
        bytes.putLong(6, 0x8182838485868788L).asIntBuffer().get(copied);
        digest.add(copied).add(java.util.Arrays.mismatch(copied, new int[8]));
    }

    static void threads(Digest digest) {
        synchronized (digest) {
            digest.notify();
            digest.notifyAll();
            digest.add(Thread.holdsLock(digest)).add(Thread.currentThread().getPriority());
        }
        ReentrantReadWriteLock pair = new ReentrantReadWriteLock();
        for (Lock lock : new Lock[] {new ReentrantLock(), pair.readLock(), pair.writeLock()}) {
            lock.lock();
            digest.add(pair.getReadLockCount()).add(pair.isWriteLocked());
            lock.unlock();
        }
        digest.add(System.identityHashCode(null)).add(CLASSES.hashCode());
    }

    static Trials.Computation variableHandles() throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        VarHandle small = lookup.findVarHandle(Natives.class, "small", byte.class);
        VarHandle real = lookup.findVarHandle(Natives.class, "real", double.class);
        VarHandle shared = lookup.findStaticVarHandle(Natives.class, "counter", long.class);
        VarHandle shorts = MethodHandles.arrayElementVarHandle(short[].class);
        VarHandle view = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN);
        return digest -> {
            Natives holder = new Natives();
            short[] elements = {1, -2, 3};
            byte[] bytes = new byte[8];
            small.setVolatile(holder, (byte) -3);
            real.setRelease(holder, 0.25);
            shared.set(7L);
            view.set(bytes, 3, 0x81828384);
            digest.add(holder.small).add((double) real.getAcquire(holder)).add((long) shared.getAndAdd(2L));
            digest.add(counter);
            digest.add((short) shorts.getAndAdd(elements, 1, (short) -5)).add(elements[0]).add(elements[1]);
            digest.add(bytes[3]).add((int) view.get(bytes, 1));
        };
    }

    static Trials.Computation methodHandles() throws ReflectiveOperationException {
        MethodHandles.Lookup lookup = MethodHandles.lookup();
        MethodHandle create = lookup.findConstructor(Instructions.Leaf.class, MethodType.methodType(void.class));
        MethodHandle greet = lookup.findVirtual(Instructions.Greeter.class, "greet", MethodType.methodType(int.class));
        MethodHandle isFinite =
                lookup.findStatic(Double.class, "isFinite", MethodType.methodType(boolean.class, double.class));
        MethodHandle sign = lookup.findStatic(Math.class, "signum", MethodType.methodType(double.class, double.class));
        MethodHandle guarded = MethodHandles.guardWithTest(isFinite, sign, MethodHandles.identity(double.class));
        return digest -> {
            digest.add((int) greet.invokeExact((Instructions.Greeter) (Instructions.Leaf) create.invokeExact()));
            digest.add((double) guarded.invokeExact(-2.5)).add((double) guarded.invokeExact(1 / 0d));
        };
    }
}
