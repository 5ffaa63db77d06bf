// loop: WitnessOfUnscannedEnum.spin
// ends: yes
// inputs: all
// A hang takes three distinct objects of an enum of the JDK that has two.
import java.time.chrono.IsoEra;

public class WitnessOfUnscannedEnum {
    static void spin(IsoEra a, IsoEra b, IsoEra c) {
        if (a == null || b == null || c == null) return;
        while (a != b && b != c && a != c) { }
    }

    public static void main(String[] args) throws Exception {
        for (IsoEra a : IsoEra.values()) for (IsoEra b : IsoEra.values()) for (IsoEra c : IsoEra.values()) spin(a, b, c);
    }
}
