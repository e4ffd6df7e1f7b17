SHELVES = 1

all: price.o

%.o: %.c
	$(CC) -DSHELVES=$(SHELVES) -c $<
