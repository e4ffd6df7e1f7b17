using Tiny;

namespace Shop;

public class CartTests
{
    [Test]
    public void Adds() => Check.Equal(5, Cart.Add(2, 3));

    [Test]
    public void AddsPostage() => Check.Equal(5, Cart.Postage(Check.Parameters.GetValueOrDefault("currency")));

    [Test]
    public void AddsWrapping() => Check.Equal(2, Cart.Wrapping());

    [Test("euro", 500)]
    [Test("us dollar", 550)]
    public void Taxes(string currency, int total) => Check.Equal(total, Cart.Taxed(500, currency));

    [Test(Skip = "There are no vouchers yet")]
    public void Redeems() { }

    public class WhenShared
    {
        [Test]
        public void Splits() => Check.Equal(2, Cart.Share(8));
    }
}
