package calendar;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class DaysTest {
    @Test
    void hangsOnTheLastDayOf2008() {
        assertEquals(2008, Days.yearOf(10_593));
    }

    @Test
    void slowlyCountsSundays() {
        assertEquals(150_000_000L, Days.sundaysUpTo(7 * 150_000_000L));
    }

    @Test
    void passesOnTheFirstDayOf2009() {
        assertEquals(2009, Days.yearOf(10_594));
    }
}
