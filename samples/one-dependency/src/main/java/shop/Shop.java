package shop;

import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** A shop with two bugs. */
public final class Shop {
    /** Where the prices come from. */
    public interface Catalogue {
        int centsFor(String article);
    }

    private final Catalogue catalogue;
    private final ReadWriteLock lock = new ReentrantReadWriteLock();
    private int stock;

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

    /** Deadlocks if the shelf is empty: nobody gets the write lock while holding the read lock. */
    public int stock() {
        lock.readLock().lock();
        try {
            if (stock == 0) {
                restock();
            }
            return stock;
        } finally {
            lock.readLock().unlock();
        }
    }

    private void restock() {
        lock.writeLock().lock();
        try {
            stock = 12;
        } finally {
            lock.writeLock().unlock();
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
