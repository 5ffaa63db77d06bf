// loop: WitnessOfCheckedRecord.spin
// ends: yes
// inputs: all
// A hang takes a stride that the record's constructor refuses.
public class WitnessOfCheckedRecord {
    record Pace(int stride) {
        Pace {
            if (stride < 1 || stride > 9) throw new IllegalArgumentException();
        }
    }

    static void spin(Pace pace) { for (int at = 0; at < 10; ) at += pace.stride; }

    public static void main(String[] args) throws Exception {
        for (int stride = 1; stride <= 9; stride++) spin(new Pace(stride));
    }
}
