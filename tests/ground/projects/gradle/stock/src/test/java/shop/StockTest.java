package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Marks.class)
class StockTest {
    @Test
    void spreads() {
        assertEquals(2, Stock.perShelf(8));
    }

    @Test
    void spreadsLessAfterReserving() {
        assertEquals(7, Stock.reserve(8));
    }
}
