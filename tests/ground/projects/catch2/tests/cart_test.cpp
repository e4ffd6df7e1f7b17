#include <catch2/catch_test_macros.hpp>
#include <csignal>

#include "../shop.h"

TEST_CASE("adds", "[cart]") {
    mark("adds");
    SECTION("five teas") { CHECK(figure("tea") * 5 == 550); }
    SECTION("no tea") { CHECK(figure("tea") * 0 == 0); }
}

TEST_CASE("adds a cup, and its \"gift\" box [2*]", "[cart]") {
    mark("adds a cup");
    REQUIRE(figure("cup") + 10 == 250);
}

TEST_CASE("adds a cup", "[cart]") { mark("adds a plain cup"); }

TEST_CASE("a cart that holds more than the customer can carry is packed into as many boxes as it needs", "[cart]") {
    mark("packs");
    CHECK(figure("box") == 10);
}

SCENARIO("a pot is sold", "[till]") {
    mark("a pot is sold");
    GIVEN("an empty cart") {
        THEN("it costs its price") { REQUIRE(figure("pot") == 900); }
    }
}

TEST_CASE("counts", "[stock]") {
    mark("counts");
    if (figure("shelves") == 0) std::raise(SIGSEGV);
}
