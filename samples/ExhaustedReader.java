// verdict: infinite
// loop: samples.ExhaustedReader.skipElement
// ends: no
package samples;

import java.util.Iterator;
import java.util.List;

/**
 * Skips an XML element, in the style of a Ganymede bug. The document is cut short, and the loop looks only for the
 * closing tag, never for the item that marks the end.
 */
public class ExhaustedReader {
    enum Kind { OPEN, TEXT, CLOSE, END_OF_DOCUMENT }

    record Item(Kind kind, String name) {
        boolean closes(String element) {
            return kind == Kind.CLOSE && name.equals(element);
        }
    }

    static final class ItemReader {
        private final Iterator<Item> items;

        ItemReader(Item... items) {
            this.items = List.of(items).iterator();
        }

        Item next() {
            return items.hasNext() ? items.next() : new Item(Kind.END_OF_DOCUMENT, "");
        }
    }

    static void skipElement(ItemReader reader, String element) {
        Item item = reader.next();
        while (!item.closes(element)) {
            item = reader.next();
        }
    }

    public static void main(String[] args) {
        ItemReader reader = new ItemReader(
                new Item(Kind.OPEN, "user"),
                new Item(Kind.OPEN, "name"),
                new Item(Kind.TEXT, "Ada"),
                new Item(Kind.CLOSE, "name"));
        skipElement(reader, "user");
        System.out.println("skipped");
    }
}
