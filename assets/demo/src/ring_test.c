#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "ring.h"

int main(int count, char **arguments) {
    struct ring ring = {0};
    int item = 0;
    assert(ring_push(&ring, 7) && ring_pop(&ring, &item) && item == 7);
    puts("push then pop: ok");
    fflush(stdout);

    /* Flaky: one seed in nine makes a burst that does not fit. */
    int burst = 1 + (count > 1 ? atoi(arguments[1]) : 0) % 9;
    for (int at = 0; at < burst; at++) assert(ring_push(&ring, at));
    puts("random burst: ok");
    return 0;
}
