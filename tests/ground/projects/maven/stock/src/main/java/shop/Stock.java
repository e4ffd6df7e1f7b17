package shop;

public class Stock {
    private static int calls = 0;

    public static int perShelf(int items) {
        int shelves = 4;
        return items / shelves;
    }

    public static boolean isOpen() {
        calls += 1;
        return calls > 0;
    }
}
