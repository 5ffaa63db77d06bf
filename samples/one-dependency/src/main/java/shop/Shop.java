package shop;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** A shop with two bugs. */
public final class Shop {
    /** Where the prices come from. */
    public interface Catalogue {
        int centsFor(String article);
    }

    private final Catalogue catalogue;

    public Shop(Catalogue catalogue) {
        this.catalogue = catalogue;
    }

    /** Pays in coins of 5 cents, and hangs for a price that they cannot make. */
    public int coinsFor(String article) {
        int owed = catalogue.centsFor(article);
        int coins = 0;
        while (owed > 0) {
            if (owed >= 5) {
                owed -= 5;
                coins++;
            }
        }
        return coins;
    }

    /** Deadlocks: the pool's only thread waits for a task that is queued behind its own. */
    public int totalInBackground(String article, int count) throws InterruptedException, ExecutionException {
        ExecutorService pool = Executors.newSingleThreadExecutor();
        try {
            return pool.submit(() -> count * pool.submit(() -> catalogue.centsFor(article)).get()).get();
        } finally {
            pool.shutdownNow();
        }
    }

    /** Takes seconds for billions of customers. */
    public static long luckyCustomers(long customers, int oneIn) {
        long lucky = 0;
        for (long customer = 0; customer < customers; customer++) {
            if (customer % oneIn == 0) {
                lucky++;
            }
        }
        return lucky;
    }
}
