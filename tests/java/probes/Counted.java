// ends: yes
// Runs loops of up to 1,000 iterations, over and over. Then, as often as the argument says, runs an endless one until
// an Error ends it, and prints how far it came.
public class Counted {
    static int turns;

    static int sum(int limit) {
        int sum = 0;
        for (int row = 0; row < limit; row++) {
            for (int column = 0; column < limit; column++) {
                sum += column;
            }
        }
        return sum;
    }

    static void spin() {
        for (int side = 0; side < 2; side = 1 - side) {
            turns++;
        }
    }

    public static void main(String[] args) {
        System.out.println(sum(1000) + sum(1000));
        for (int hang = 0; hang < Integer.parseInt(args[0]); hang++) {
            turns = 0;
            try {
                spin();
            } catch (Error error) {
                System.out.println(turns);
            }
        }
    }
}
