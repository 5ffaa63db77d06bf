// verdict: infinite
// loop: ControlCharacters.find
// ends: no
// The thread's name and the strings in the ring hold terminal escape codes, line breaks and quotes.
public class ControlCharacters {
    static final class Entry {
        final String key;
        Entry next;

        Entry(String key) {
            this.key = key;
        }
    }

    static Entry find(Entry entry, String key) {
        while (entry != null && !entry.key.equals(key)) {
            entry = entry.next;
        }
        return entry;
    }

    public static void main(String[] args) {
        Thread.currentThread().setName("red\u001b[31m\nFORGED \"name\"\u009b");
        Entry first = new Entry("clear\u001b[2J");
        first.next = new Entry("a\r\nFORGED\0\ud800");
        first.next.next = first;
        System.out.println(find(first, "absent"));
    }
}
