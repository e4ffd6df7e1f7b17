package shop;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import org.junit.Test;

public class StockTest {
    @Test
    public void adds() {
        Marks.add("StockTest.adds");
        assertEquals(2, Stock.perShelf(4 + 4));
    }

    @Test
    public void opens() {
        Marks.add("StockTest.opens");
        assertTrue("the store is shut", Stock.isOpen());
    }
}
