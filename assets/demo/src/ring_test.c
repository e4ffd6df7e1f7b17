#include <stdio.h>
#include <stdlib.h>

#include "ring.h"

#define IS(got, expected, name) report(got, expected, name, __LINE__)

static int tests, failures;

/* Prints one result in the Test Anything Protocol. */
static void report(int got, int expected, const char *name, int line) {
    printf("%s %d - %s\n", got == expected ? "ok" : "not ok", ++tests, name);
    if (got == expected) return;
    failures++;
    printf("#   Failed test '%s'\n#   at %s line %d.\n", name, __FILE__, line);
    printf("#          got: '%d'\n#     expected: '%d'\n", got, expected);
}

int main(int count, char **arguments) {
    struct ring ring = {0};
    int item = 0;
    puts("1..2");
    ring_push(&ring, 7);
    ring_pop(&ring, &item);
    IS(item, 7, "push then pop");

    /* Flaky: one seed in nine makes a burst that does not fit. */
    int burst = 1 + (count > 1 ? atoi(arguments[1]) : 0) % 9;
    for (int at = 0; at < burst; at++) ring_push(&ring, at);
    IS((int)ring.length, burst, "random burst");
    return failures;
}
