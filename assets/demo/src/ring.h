#ifndef RING_H
#define RING_H

#include <stdbool.h>
#include <stddef.h>

enum { RING_CAPACITY = 8 };

struct ring {
    int items[RING_CAPACITY];
    size_t head;
    size_t length;
};

bool ring_push(struct ring *ring, int item);
bool ring_pop(struct ring *ring, int *item);

#endif
