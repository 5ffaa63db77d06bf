package calendar;

/** Days are numbered from 1, which is 1 January 1980. */
public final class Days {
    private Days() {}

    /** Hangs on the last day of a leap year. */
    public static int yearOf(int day) {
        int year = 1980;
        while (day > 365) {
            if (!isLeap(year)) {
                day -= 365;
                year++;
            } else if (day > 366) {
                day -= 366;
                year++;
            }
        }
        return year;
    }

    public static long sundaysUpTo(long lastDay) {
        long sundays = 0;
        for (long day = 0; day < lastDay; day++) {
            if (day % 7 == 5) {
                sundays++;
            }
        }
        return sundays;
    }

    private static boolean isLeap(int year) {
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    }
}
