package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.when;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ShopTest {
    private final Shop.Catalogue catalogue = mock(Shop.Catalogue.class);
    private final Shop shop = new Shop(catalogue);

    @BeforeEach
    void setPrices() {
        when(catalogue.centsFor("tea")).thenReturn(250);
        when(catalogue.centsFor("cake")).thenReturn(199);
    }

    @Test
    void spinsOnAnOddPrice() {
        assertEquals(40, shop.coinsFor("cake"));
    }

    @Test
    void deadlocksOnAnEmptyShelf() {
        assertEquals(12, shop.stock());
    }

    @Test
    void slowlyDrawsLots() {
        assertEquals(500_000_000L, Shop.luckyCustomers(1_500_000_000L, 3));
    }

    @Test
    void paysARoundPrice() {
        assertEquals(50, shop.coinsFor("tea"));
    }
}
