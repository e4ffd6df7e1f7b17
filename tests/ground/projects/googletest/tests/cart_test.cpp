#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "../shop.h"

TEST(Cart, Adds) {
    mark("adds");
    EXPECT_EQ(figure("tea") * 5, 550);
}

TEST(Cart, AddsNothing) { mark("adds nothing"); }

TEST(Cart, DISABLED_AddsAPot) {
    mark("adds a pot");
    EXPECT_EQ(figure("pot"), 900);
}

TEST(Stock, Adds) { mark("stock adds"); }

TEST(Stock, Counts) {
    mark("stock counts");
    if (figure("shelves") == 0) std::raise(SIGSEGV);
}

TEST(Stock, Waits) {
    mark("stock waits");
    sleep(figure("delay"));
}

class Till : public testing::Test {
protected:
    static void SetUpTestSuite() { ASSERT_GT(figure("tills"), 0) << "no till is open"; }
};

TEST_F(Till, Opens) { mark("till opens"); }

TEST_F(Till, Closes) { mark("till closes"); }

class Price : public testing::TestWithParam<const char*> {};

TEST_P(Price, IsPositive) {
    mark(GetParam());
    EXPECT_GT(figure(GetParam()), 0);
}

INSTANTIATE_TEST_SUITE_P(Goods, Price, testing::Values("tea", "cup"));
