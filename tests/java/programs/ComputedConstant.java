// ends: no
// jars: asm-9.8.jar
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.ConstantDynamic;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Spins on an array that only a constant pool holds. Another thread could load the same constant, and write to it. */
public class ComputedConstant {
    public static void main(String[] args) throws ReflectiveOperationException {
        Supplier<?> cells = (Supplier<?>) MethodHandles.lookup().defineClass(supplier()).getConstructor().newInstance();
        new Thread(() -> {
            while (true) {
                LockSupport.park();
            }
        }).start();
        switch (args[0]) {
            case "length" -> {
                while (((long[]) cells.get()).length == 1) {
                    continue;
                }
            }
            case "element" -> {
                while (((long[]) cells.get())[0] == 0) {
                    continue;
                }
            }
            default -> throw new IllegalArgumentException(args[0]);
        }
    }

    static Object newCells(MethodHandles.Lookup lookup, String name, Class<?> type) {
        return new long[1];
    }

    /** A class whose {@code get} loads the constant. javac writes no such instruction. */
    static byte[] supplier() {
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        String[] interfaces = {"java/util/function/Supplier"};
        writer.visit(Opcodes.V17, Opcodes.ACC_PUBLIC, "Cells", null, "java/lang/Object", interfaces);

        MethodVisitor constructor = writer.visitMethod(Opcodes.ACC_PUBLIC, "<init>", "()V", null, null);
        constructor.visitVarInsn(Opcodes.ALOAD, 0);
        constructor.visitMethodInsn(Opcodes.INVOKESPECIAL, "java/lang/Object", "<init>", "()V", false);
        constructor.visitInsn(Opcodes.RETURN);
        constructor.visitMaxs(0, 0);

        MethodType type = MethodType.methodType(Object.class, MethodHandles.Lookup.class, String.class, Class.class);
        Handle bootstrap =
                new Handle(Opcodes.H_INVOKESTATIC, "ComputedConstant", "newCells", type.descriptorString(), false);
        MethodVisitor get = writer.visitMethod(Opcodes.ACC_PUBLIC, "get", "()Ljava/lang/Object;", null, null);
        get.visitLdcInsn(new ConstantDynamic("cells", "Ljava/lang/Object;", bootstrap));
        get.visitInsn(Opcodes.ARETURN);
        get.visitMaxs(0, 0);
        return writer.toByteArray();
    }
}
