#include "ring.h"

/* A ring that was never set up holds garbage. */
static inline bool ring_is_sound(const struct ring *ring) {
    if (ring->length < 0) return false;
    return ring->length <= RING_CAPACITY;
}
