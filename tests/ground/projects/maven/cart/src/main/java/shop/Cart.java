package shop;

public class Cart {
    static int add(int total, int price) {
        return total + price;
    }

    static int taxed(int price, String currency) {
        return currency.equals("us dollar") ? price * 110 / 100 : price;
    }

    static int postage() {
        return "usd".equals(System.getProperty("shop.currency")) ? 2 + 3 : 5;
    }
}
