#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <csignal>

#include "../shop.h"

TEST_SUITE("cart") {
    TEST_CASE("adds") {
        mark("cart adds");
        CHECK(figure("tea") * 5 == 550);
    }

    TEST_CASE("adds a cup, and its \"gift\" box") {
        mark("cart adds a cup");
        CHECK(figure("cup") + 10 == 250);
    }

    TEST_CASE("adds a cup") { mark("cart adds a plain cup"); }
}

TEST_SUITE("stock") {
    TEST_CASE("adds") { mark("stock adds"); }

    TEST_CASE("counts") {
        mark("stock counts");
        if (figure("shelves") == 0) std::raise(SIGSEGV);
    }
}

SCENARIO("a pot is sold") {
    mark("a pot is sold");
    GIVEN("an empty cart") {
        THEN("it costs its price") { REQUIRE(figure("pot") == 900); }
    }
}
