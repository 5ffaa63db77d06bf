// verdict: stuck|waiting
// loop: DynamicEventEnabled.spin
// ends: yes
// The class of an event that is made at run time is the boot loader's, and is rewritten like any other event's.
import java.util.List;
import jdk.jfr.Event;
import jdk.jfr.EventFactory;
import jdk.jfr.Recording;

public class DynamicEventEnabled {
    static void spin(Event event) {
        while (!event.isEnabled()) { }
    }

    public static void main(String[] args) {
        EventFactory factory = EventFactory.create(List.of(), List.of());
        new Thread(() -> {
            try (Recording recording = new Recording()) {
                Thread.sleep(2_500);
                recording.start();
                Thread.sleep(500);
            } catch (InterruptedException e) { throw new AssertionError(e); }
        }).start();
        spin(factory.newEvent());
    }
}
