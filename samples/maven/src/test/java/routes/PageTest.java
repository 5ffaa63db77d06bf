package routes;

import static org.junit.jupiter.api.Assertions.assertEquals;

import hangproof.junit.Hangproof;
import org.junit.jupiter.api.Test;

@Hangproof
class PageTest {
    private final Page home = new Page(1);
    private final Page login = new Page(2);

    @Test
    void hangsOnPagesThatRedirectToEachOther() {
        home.redirectTo(login);
        login.redirectTo(home);
        assertEquals(1, home.destination());
    }

    @Test
    void slowlyDealsOutRequests() {
        assertEquals(200_000_000L, Page.loadOfFirstServer(600_000_000L, 3));
    }

    @Test
    void passesOnOneRedirect() {
        home.redirectTo(login);
        assertEquals(2, home.destination());
    }
}
