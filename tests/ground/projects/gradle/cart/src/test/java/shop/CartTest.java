package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ExtendWith(Marks.class)
class CartTest {
    @Test
    void adds() {
        assertEquals(5, Cart.add(2, 3));
    }

    @Test
    void addsPostage() {
        assertEquals(5, Cart.postage());
    }

    @ParameterizedTest
    @CsvSource({"euro, 500", "us dollar, 550"})
    void taxes(String currency, int total) {
        assertEquals(total, Cart.taxed(500, currency));
    }

    @Nested
    class WhenEmpty {
        @Test
        void adds() {
            assertEquals(0, Cart.emptyTotal());
        }

        @Test
        void addsNothing() {
            assertEquals(0, Cart.add(0, 0));
        }
    }
}
