// ends: yes
// jars: asm-9.8.jar
import java.io.File;
import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Runs one loop for each argument. The argument names the route by which a second thread gets hold of the loop's state.
 * That thread ends the loop once the file {@code go} exists. With the route {@code none} nothing ends it but an error.
 */
public final class Routes {
    static final String RELEASE = "(LRoutes$State;)V";
    static final File GO = new File("go");
    static final AtomicReference<State> HAND_OVER = new AtomicReference<>();
    static final ThreadLocal<Object> LOCAL = new ThreadLocal<>();
    static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();
    static volatile Object published;
    static volatile CountDownLatch inPlace;
    static volatile long laps;

    public static final class State {
        volatile boolean done;
        volatile int level;
        volatile State next = this;
        final AtomicBoolean flag = new AtomicBoolean();
        final byte[] bytes = new byte[1];
        int scratch;

        boolean isDone() {
            return done;
        }

        public void release() {
            bytes[0] = 1;
            flag.set(true);
            next = null;
            level = Integer.MAX_VALUE;
            done = true;
        }
    }

    static final class Tracker extends PhantomReference<Object> {
        final State state;

        Tracker(State state) {
            super(published = new Object(), QUEUE);
            this.state = state;
        }
    }

    static final class Finalized {
        final State state = take();

        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            awaitGo();
            state.release();
        }
    }

    static final class SlowToInitialise {
        static {
            awaitGo();
        }

        static void release(State state) {
            state.release();
        }
    }

    static final class InitialisedByAnother {
        static {
            start(Routes::callWhileItIsInitialised);
            while (HAND_OVER.get() != null) LockSupport.parkNanos(1_000_000);
            awaitGo();
        }

        static void release(State state) {
            state.release();
        }
    }

    /** Called by the classes that {@link #generated} makes. */
    public static final class Linkage {
        private Linkage() { }

        public static State take() {
            return Routes.take();
        }

        public static void release(State state) {
            state.release();
        }

        public static CallSite slowSite(MethodHandles.Lookup lookup, String name, MethodType type) throws Exception {
            awaitGo();
            return new ConstantCallSite(lookup.findVirtual(State.class, "release", MethodType.methodType(void.class)));
        }

        public static CallSite boundSite(MethodHandles.Lookup lookup, String name, MethodType type) {
            return new ConstantCallSite(MethodHandles.constant(State.class, take()));
        }

        public static State constant(MethodHandles.Lookup lookup, String name, Class<?> type) {
            return take();
        }
    }

    /** Only a generated class names it, so that its loader is asked for it. */
    public static final class SlowToLoad {
        private SlowToLoad() { }

        public static void release(State state) {
            state.release();
        }
    }

    static final class Loader extends ClassLoader {
        Loader() {
            super(Routes.class.getClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.endsWith("SlowToLoad")) awaitGo();
            return super.loadClass(name, resolve);
        }

        Class<?> define(byte[] bytes) {
            return defineClass(null, bytes, 0, bytes.length);
        }
    }

    interface Work {
        void run() throws Exception;
    }

    private Routes() { }

    static native void keepWeakly(State state);

    static native State takeBack();

    static native State holdAsArgument(State state);

    public static void main(String[] routes) throws Exception {
        startOrdinaryThreads();
        for (int number = 0; number < routes.length; number++) {
            State state = new State();
            List<Object> own = new ArrayList<>();
            inPlace = new CountDownLatch(1);
            HAND_OVER.set(routes[number].equals("none") ? null : state);
            Thread second = open(routes[number], own);
            inPlace.await();
            while (HAND_OVER.get() != null) Thread.sleep(1);
            System.out.println("began " + number + ".");
            try {
                Routes.class.getDeclaredMethod("loop" + number, State.class).invoke(null, state);
                System.out.println("left " + number + ". " + own.size());
            } catch (ReflectiveOperationException thrown) {
                System.out.println("thrown out of " + number + ".");
            }
            while (!GO.exists()) Thread.sleep(1);
            second.join();
            if (!GO.delete()) throw new IllegalStateException();
            // The watchdog forgets a thread that waits, and with it the long rest that its last check has earned.
            new CountDownLatch(1).await(300, TimeUnit.MILLISECONDS);
        }
    }

    // The test puts the loops here.

    /** What is added to {@code own} stays with the thread that loops. */
    static Thread open(String route, List<Object> own) throws Exception {
        switch (route) {
            case "none":
                return start(Routes::awaitGo);
            case "static":
                published = take();
                return afterGo(() -> ((State) published).release());
            case "field":
                AtomicReference<State> holder = new AtomicReference<>(take());
                return afterGo(() -> holder.get().release());
            case "capture":
                State captured = take();
                return afterGo(captured::release);
            case "threadLocal":
                return start(() -> {
                    LOCAL.set(take());
                    awaitGo();
                    ((State) LOCAL.get()).release();
                });
            case "weakReference":
                WeakReference<State> weak = new WeakReference<>(take());
                return afterGo(() -> weak.get().release());
            case "queuedInList":
                own.add(Collections.singletonMap("tracker", new Tracker(take())));
                return afterGo(Routes::pollQueue);
            case "queuedInThreadLocal":
                LOCAL.set(new Tracker(take()));
                return afterGo(Routes::pollQueue);
            case "finalizer":
                published = new Finalized();
                published = null;
                return afterGo(System::gc);
            case "classInitialisation":
                return start(() -> SlowToInitialise.release(take()));
            case "initialisationByAnother":
                return start(() -> Class.forName(InitialisedByAnother.class.getName()));
            case "classLoading":
                return generated(Opcodes.V1_8, code -> {
                    call(code, "take", "()LRoutes$State;");
                    code.visitMethodInsn(Opcodes.INVOKESTATIC, "Routes$SlowToLoad", "release", RELEASE, false);
                });
            case "linking":
                return generated(Opcodes.V1_8, code -> {
                    call(code, "take", "()LRoutes$State;");
                    code.visitInvokeDynamicInsn("release", RELEASE, bootstrap("slowSite"));
                });
            case "callSite":
                return loadedTwice(Opcodes.V1_8,
                        code -> code.visitInvokeDynamicInsn("get", "()LRoutes$State;", bootstrap("boundSite")));
            case "dynamicConstant":
                ConstantDynamic constant = new ConstantDynamic("state", "LRoutes$State;", bootstrap("constant"));
                return loadedTwice(Opcodes.V11, code -> code.visitLdcInsn(constant));
            case "unmountedVirtualThread":
                return startVirtual(() -> {
                    State[] takenApart = {take()};
                    awaitGo();
                    takenApart[0].release();
                });
            case "mountedVirtualThread":
                return startVirtual(() -> {
                    State[] takenApart = {take()};
                    inPlace.countDown();
                    while (!GO.exists()) laps++;
                    takenApart[0].release();
                });
            case "nativeWeakReference":
                System.load(System.getProperty("library"));
                keepWeakly(take());
                return afterGo(() -> takeBack().release());
            case "nativeArgument":
                System.load(System.getProperty("library"));
                inPlace.countDown();
                return start(() -> holdAsArgument(take()).release());
            default:
                throw new IllegalArgumentException(route);
        }
    }

    static void callWhileItIsInitialised() {
        InitialisedByAnother.release(take());
    }

    static State take() {
        return HAND_OVER.getAndSet(null);
    }

    static void awaitGo() {
        inPlace.countDown();
        while (!GO.exists()) LockSupport.parkNanos(20_000_000);
    }

    static void pollQueue() throws InterruptedException {
        published = null;
        System.gc();
        ((Tracker) QUEUE.remove()).state.release();
    }

    /** Runs an instruction once to link it, and again to get the state that only its linkage holds. */
    static Thread loadedTwice(int version, Consumer<MethodVisitor> load) throws Exception {
        Runnable task = generate(version, code -> {
            load.accept(code);
            code.visitFieldInsn(Opcodes.GETSTATIC, "Generated", "isLinked", "Z");
            Label linking = new Label();
            code.visitJumpInsn(Opcodes.IFEQ, linking);
            call(code, "release", RELEASE);
            code.visitInsn(Opcodes.RETURN);
            code.visitLabel(linking);
            code.visitInsn(Opcodes.ICONST_1);
            code.visitFieldInsn(Opcodes.PUTSTATIC, "Generated", "isLinked", "Z");
        });
        task.run();
        return afterGo(task::run);
    }

    static Thread generated(int version, Consumer<MethodVisitor> body) throws Exception {
        return start(generate(version, body)::run);
    }

    static Runnable generate(int version, Consumer<MethodVisitor> body) throws Exception {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_FRAMES);
        String[] interfaces = {"java/lang/Runnable"};
        writer.visit(version, Opcodes.ACC_PUBLIC, "Generated", null, "java/lang/Object", interfaces);
        writer.visitField(Opcodes.ACC_STATIC, "isLinked", "Z", null, null);
        MethodVisitor constructor = writer.visitMethod(Opcodes.ACC_PUBLIC, "<init>", "()V", null, null);
        constructor.visitVarInsn(Opcodes.ALOAD, 0);
        constructor.visitMethodInsn(Opcodes.INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        constructor.visitInsn(Opcodes.RETURN);
        constructor.visitMaxs(0, 0);
        MethodVisitor run = writer.visitMethod(Opcodes.ACC_PUBLIC, "run", "()V", null, null);
        body.accept(run);
        run.visitInsn(Opcodes.RETURN);
        run.visitMaxs(0, 0);
        return (Runnable) new Loader().define(writer.toByteArray()).getConstructor().newInstance();
    }

    static void call(MethodVisitor code, String name, String descriptor) {
        code.visitMethodInsn(Opcodes.INVOKESTATIC, "Routes$Linkage", name, descriptor, false);
    }

    static Handle bootstrap(String name) {
        MethodType type = name.equals("constant")
                ? MethodType.methodType(State.class, MethodHandles.Lookup.class, String.class, Class.class)
                : MethodType.methodType(CallSite.class, MethodHandles.Lookup.class, String.class, MethodType.class);
        return new Handle(Opcodes.H_INVOKESTATIC, "Routes$Linkage", name, type.toMethodDescriptorString(), false);
    }

    /** None of them can reach a loop's state. */
    static void startOrdinaryThreads() throws Exception {
        Object monitor = new Object();
        Executors.newFixedThreadPool(1, Routes::daemon).submit((Callable<Object>) Object::new).get();
        start(new CountDownLatch(1)::await);
        start(() -> Thread.sleep(Long.MAX_VALUE));
        start(() -> {
            synchronized (monitor) {
                monitor.wait();
            }
        });
        start(new ServerSocket(0, 1, InetAddress.getLoopbackAddress())::accept);
        start(System.in::read);
        start(() -> {
            while (true) laps += String.valueOf(laps).length();
        }).setName("bystander");
    }

    static Thread afterGo(Work work) {
        return start(() -> {
            awaitGo();
            work.run();
        });
    }

    static Thread start(Work work) {
        Thread thread = daemon(() -> {
            try {
                work.run();
            } catch (Exception e) {
                throw new IllegalStateException(e);
            }
        });
        thread.start();
        return thread;
    }

    static Thread startVirtual(Runnable task) throws ReflectiveOperationException {
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
        thread.setName("bystander");
        return thread;
    }

    static Thread daemon(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        return thread;
    }
}
