#include <gtest/gtest.h>

#include "../shop.h"

TEST(Till, Sells) {
    mark("till sells");
    EXPECT_EQ(figure("pot"), 900);
}

TEST(Till, SellsNothing) { mark("till sells nothing"); }
