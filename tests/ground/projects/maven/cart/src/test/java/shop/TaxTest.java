package shop;

import static org.junit.Assert.assertEquals;

import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;
import org.junit.runners.Parameterized.Parameter;
import org.junit.runners.Parameterized.Parameters;

@RunWith(Parameterized.class)
public class TaxTest {
    @Parameter(0)
    public String currency;

    @Parameter(1)
    public int total;

    @Parameters(name = "{0}, {1}")
    public static Object[][] totals() {
        return new Object[][] {{"euro", 500}, {"us dollar", 550}};
    }

    @Test
    public void adds() {
        Marks.add("TaxTest.adds " + currency);
        assertEquals(total, Cart.taxed(500, currency));
    }

    @Test
    public void addsNothingToNothing() {
        Marks.add("TaxTest.addsNothingToNothing " + currency);
        assertEquals(0, Cart.taxed(0, currency));
    }
}
