package shop;

/** What a customer is about to buy. */
public class Cart {
    private Cart() {}

    static int add(int total, int price) {
        return total + price;
    }

    static int taxed(int price, String currency) {
        return currency.equals("us dollar") ? price * 110 / 100 : price;
    }

    static int postage() {
        boolean isAbroad = System.getProperty("shop.currency").equals("usd");
        boolean isSale = System.getProperty("shop.season").equals("sale");
        return isAbroad && isSale ? 2 + 3 : 5;
    }

    static int emptyTotal() {
        return 0;
    }

    static String heading() {
        return "Receipt";
    }

    static String footer() {
        return "Thanks";
    }

    static long round(double price) {
        return Math.round(price);
    }
}
