#include <unistd.h>

#include <csignal>

#include "../shop.h"

static int expect(int got, int wanted, int line) {
    if (got != wanted) std::printf("%s:%d: error: got %d, want %d\n", __FILE__, line, got, wanted);
    return got != wanted;
}

// A busy warehouse answers every second call.
static bool connect() {
    if (!figure("busy") || std::remove("build/called") == 0) return true;
    std::fclose(std::fopen("build/called", "w"));
    std::puts("error: the warehouse is busy");
    return false;
}

int main(int, char** words) {
    auto is = [&](const char* name) { return std::strcmp(words[1], name) == 0; };
    mark(words[1]);
    if (is("cart adds")) return expect(figure("tea") + 240, 350, __LINE__);
    if (is("cart adds twice") && std::getenv("SHOP_SALE")) return expect(figure("cup") * 2, 480, __LINE__);
    if (is("stock counts") && figure("shelves") == 0) std::raise(SIGSEGV);
    if (is("stock syncs")) return !connect();
    if (is("stock waits")) sleep(figure("delay"));
}
