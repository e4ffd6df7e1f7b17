int price_of_stock(void) {
    int cents = 900;
#if SHELVES > 1
    cents = cents * SHELVES;
#endif
    return cents;
}
