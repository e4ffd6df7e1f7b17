#include <assert.h>
#include <stdio.h>

int main(int count, char **words) {
    char name[32];
    int cents;
    assert(count == 3);
    fscanf(fopen(words[1], "r"), "%31s %d", name, &cents);
    assert(cents > 0);
    fprintf(fopen(words[2], "w"), "#define %s %d\n", name, cents);
    return 0;
}
