CFLAGS = -std=c11 -Wall -Wextra -Werror -fdiagnostics-color=always $(FLAGS_$(PROFILE))
FLAGS_debug = -g
FLAGS_release = -O2

ring_test: ring.o stats.o ring_test.o
	$(CC) -o $@ $^

test: ring_test
	./ring_test $(SEED)
