#include "checks.h"

int ring_peak(const struct ring *ring) {
    if (!ring_is_sound(ring)) return -1;
    int peak = 0;
    for (size_t at = 0; at < ring->length; at++) {
        int item = ring->items[(ring->head + at) % RING_CAPACITY];
        if (item > peak) peak = item;
    }
    return peak;
}
