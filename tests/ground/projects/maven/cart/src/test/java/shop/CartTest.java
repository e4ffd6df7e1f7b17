package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class CartTest {
    @Test
    public void adds() {
        Marks.add("CartTest.adds");
        assertEquals(5, Cart.add(2, 3));
    }

    @Test
    public void addsPostage() {
        Marks.add("CartTest.addsPostage");
        assertEquals(5, Cart.postage());
    }
}
