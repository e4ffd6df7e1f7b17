int price(void);

int main(void) { return price() == 0; }
