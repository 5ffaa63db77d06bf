// loop: ThreadSetsFlag.spin
// ends: yes
// Another thread sets the flag that the method has cleared.
public class ThreadSetsFlag {
    static boolean done;

    static void spin() { for (done = false; !done; ) System.out.print(""); }

    public static void main(String[] args) {
        Thread setter = new Thread(() -> { for (; ; Thread.yield()) done = true; });
        setter.setDaemon(true);
        setter.start();
        spin();
    }
}
