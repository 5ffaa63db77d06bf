// verdict: finite|likely-finite|unknown
// loop: ExactHandleRefusesCall.spin
// ends: yes
// A far lap passes the bytes as an Object, which a handle with exact behaviour does not take.
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.invoke.WrongMethodTypeException;
import java.nio.ByteOrder;

public class ExactHandleRefusesCall {
    static final VarHandle INTS =
            MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.BIG_ENDIAN).withInvokeExactBehavior();
    static volatile long progress;

    static void spin(byte[] bytes) {
        for (long n = 0; ; n++) {
            progress = n;
            INTS.set(bytes, 0, 1);
            if (n == 500_000_000L) INTS.set((Object) bytes, 0, 1);
        }
    }

    public static void main(String[] args) {
        try { spin(new byte[4]); } catch (WrongMethodTypeException expected) { }
    }
}
