package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@DisplayName("Receipt")
@ExtendWith(Marks.class)
class ReceiptTest {
    @Test
    void begins() {
        assertEquals("Receipt", Cart.heading());
    }

    @Test
    @DisplayName("ends with \"Thanks\" (it's polite)")
    void ends() {
        assertEquals("Thanks", Cart.footer());
    }
}
