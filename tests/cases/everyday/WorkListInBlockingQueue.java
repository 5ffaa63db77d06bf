// verdict: infinite
// loop: WorkListInBlockingQueue.crawl
// ends: late
// Pages that link to each other are queued again and again, since nothing notes which have been visited.
import java.util.*;
import java.util.concurrent.*;

public class WorkListInBlockingQueue {
    static int crawl(Map<String, List<String>> links, String start) {
        Queue<String> open = new LinkedBlockingQueue<>(List.of(start));
        int visits = 0;
        while (!open.isEmpty()) {
            visits++;
            open.addAll(links.get(open.poll()));
        }
        return visits;
    }

    public static void main(String[] args) {
        var links = Map.of("home", List.of("shop", "help"), "shop", List.of("home", "shop"), "help", List.<String>of());
        System.out.println(crawl(links, "home"));
    }
}
