#include "prices.h"

int total(int items) {
    return items * TEA;
}
