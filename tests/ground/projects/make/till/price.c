int price(void) {
    int cents = 110;
#ifdef EURO
    cents = cents * 9 / 10;
#endif
    return cents;
}
