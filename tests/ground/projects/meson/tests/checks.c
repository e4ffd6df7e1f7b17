#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define IS(name) (strcmp(words[1], name) == 0)
#define EXPECT(got, wanted) expect(got, wanted, __LINE__)

static int figure(const char *name) {
    FILE *file = fopen("figures.txt", "r");
    char key[32];
    int value = 0;
    while (fscanf(file, "%31s %d", key, &value) == 2 && strcmp(key, name) != 0) {
    }
    fclose(file);
    return value;
}

static int expect(int got, int wanted, int line) {
    if (got != wanted) fprintf(stderr, "%s:%d: error: got %d, want %d\n", __FILE__, line, got, wanted);
    return got != wanted;
}

int main(int count, char **words) {
    FILE *marks = fopen(getenv("GROUND_MARKS"), "a");
    fprintf(marks, "%s\n", words[count - 1]);
    fclose(marks);

    if (IS("adds tea")) return EXPECT(figure("tea") * 5, 550);
    if (IS("adds tea twice") && getenv("SHOP_SALE")) return EXPECT(figure("cup") * 2, 480);
    if (IS("cart totals")) return EXPECT(figure("pot"), 900);
    if (IS("stock counts") && figure("shelves") == 0) raise(SIGSEGV);
    if (IS("stock waits")) sleep(figure("delay"));
    return 0;
}
