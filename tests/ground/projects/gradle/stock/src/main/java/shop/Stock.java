package shop;

/** What is on the shelves. */
public class Stock {
    private Stock() {}

    static int perShelf(int items) {
        int shelves = 4;
        return items / shelves;
    }

    static int reserve(int items) {
        return items - 1;
    }

    static long round(double price) {
        return Math.round(price);
    }
}
