#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Prints a figure. They are read from a file, so that a fault needs no rebuild.
int main(int count, char **words) {
    FILE *file = fopen(getenv("SHOP_FIGURES"), "r");
    char key[32];
    int value;
    while (fscanf(file, "%31s %d", key, &value) == 2) {
        if (strcmp(key, words[count - 1]) != 0) continue;
        assert(value >= 0);
        if (strcmp(key, "delay") == 0) sleep(value);
        printf("%s costs %d\n", key, value);
        return 0;
    }
    fprintf(stderr, "figures.txt:1:1: error: no such item: %s\n", words[count - 1]);
    return 1;
}
