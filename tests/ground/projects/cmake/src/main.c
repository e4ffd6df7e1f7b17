int total(int items);

int main(void) { return total(0); }
