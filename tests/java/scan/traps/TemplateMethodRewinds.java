// loop: TemplateMethodRewinds.spin
// ends: no
// A method that is inherited from the JDK calls an override, which winds the counter back.
import java.util.AbstractList;

public class TemplateMethodRewinds extends AbstractList<String> {
    int position;

    @Override
    public String get(int index) { return ""; }

    @Override
    public int size() { return position = 0; }

    void spin() {
        while (position < 10) {
            position++;
            isEmpty();
        }
    }

    public static void main(String[] args) { new TemplateMethodRewinds().spin(); }
}
