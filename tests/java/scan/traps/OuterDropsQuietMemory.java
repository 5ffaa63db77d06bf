// loop: OuterDropsQuietMemory.spin
// ends: no
// assumes: no other thread
// The inner loop ends only if nothing else writes its counter, and reflection does.
import java.lang.reflect.Field;

public class OuterDropsQuietMemory {
    static int position;

    static void spin(Field field) throws IllegalAccessException {
        for (int round = 0; round < 3; round++) {
            for (position = 0; position < 10; position++) field.setInt(null, 0);
        }
    }

    public static void main(String[] args) throws Exception {
        spin(OuterDropsQuietMemory.class.getDeclaredField("position"));
    }
}
