// verdict: infinite
// loop: ReflectiveCursor.main
// ends: no
// Up to JDK 17 the call goes through a generated accessor, which has a class loader of its own.
import java.lang.reflect.Method;

public class ReflectiveCursor {
    public static String next(String cursor) {
        return cursor.isEmpty() ? "second" : null;
    }

    public static void main(String[] args) throws Exception {
        Method next = ReflectiveCursor.class.getMethod("next", String.class);
        while (next.invoke(null, "") != null) Thread.onSpinWait();
    }
}
