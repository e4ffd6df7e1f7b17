CURRENCY = DOLLAR

till: main.o price.o
	$(CC) -o $@ $^

%.o: %.c
	$(CC) -D$(CURRENCY) -c $<
