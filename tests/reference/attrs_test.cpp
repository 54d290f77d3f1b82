#include "warpfuzz/attrs.hpp"

#include <gmock/gmock.h>

namespace wf {
namespace {

TEST(Attrs, ConvertWholeNumbersOnlyAndKnowWhatWasNotRead) {
  const Attrs attrs{{"dim", 2.0}, {"p", 3}, {"eps", 0.5}, {"mdoe", "sum"}};
  EXPECT_EQ(attrs.integer("dim"), 2);
  EXPECT_EQ(attrs.real("p"), 3);
  EXPECT_EQ(attrs.word("mode", {"mean", "sum"}), "mean");
  EXPECT_THROW((void)attrs.integer("eps"), BadCase);
  EXPECT_THROW((void)attrs.flag("p", false), BadCase);
  EXPECT_THROW((void)attrs.real("scale"), BadCase);
  EXPECT_THAT(attrs.unread(), ::testing::ElementsAre("mdoe"));
  EXPECT_THROW((void)attrs.word("mdoe", {"mean"}), BadCase);
  EXPECT_NE(Attr("x", 0.0), Attr("x", -0.0));
}

}  // namespace
}  // namespace wf
