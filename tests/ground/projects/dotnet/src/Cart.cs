namespace Shop;

public static class Cart
{
    public static int Add(int total, int price) => total + price;

    public static int Taxed(int price, string currency) => currency == "us dollar" ? price * 110 / 100 : price;

    public static int Postage(string currency) => currency == "usd" ? 2 + 3 : 5;

    public static int Share(int total)
    {
        var buyers = 4;
        return total / buyers;
    }

#if SALE
    public static int Wrapping() => 1 + 1;
#else
    public static int Wrapping() => 2;
#endif
}
