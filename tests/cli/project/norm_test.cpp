#include <gtest/gtest.h>

float norm();

TEST(Norm, OfThreeAndFour) { EXPECT_FLOAT_EQ(norm(), 5); }
