#include "ring.h"

bool ring_push(struct ring *ring, int item) {
    if (ring->length == RING_CAPACITY) return false;
    ring->items[(ring->head + ring->length++) % RING_CAPACITY] = item;
    return true;
}

bool ring_pop(struct ring *ring, int *item) {
    if (ring->length == 0) return false;
    *item = ring->items[ring->head];
    ring->head = (ring->head + 1) % RING_CAPACITY;
    ring->length--;
    return true;
}
