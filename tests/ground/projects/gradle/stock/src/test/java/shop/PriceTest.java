package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(Marks.class)
class PriceTest {
    @Test
    void rounds() {
        assertEquals(3, Stock.round(2.6));
    }
}
