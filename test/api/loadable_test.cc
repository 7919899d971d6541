#include "api/loadable.h"

#include <gtest/gtest.h>

namespace ballast {
namespace {

TEST(LoadableTest, IsInExactlyOneState) {
  const struct {
    const char* name;
    Loadable<int> loadable;
    bool pending;
    bool failed;
    bool ready;
  } cases[] = {
      {"default", {}, true, false, false},
      {"pending", Pending{}, true, false, false},
      {"failed", Error{"refused"}, false, true, false},
      {"ready", 7, false, false, true},
      {"ready with a zero", 0, false, false, true},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(c.loadable.pending(), c.pending);
    EXPECT_EQ(c.loadable.failed(), c.failed);
    EXPECT_EQ(static_cast<bool>(c.loadable), c.ready);
  }
  EXPECT_EQ(*Loadable<int>(7), 7);
}

TEST(LoadableTest, KeepsItsStateAsAnotherType) {
  EXPECT_TRUE(Loadable<int>().As<std::string>().pending());
  EXPECT_EQ(Loadable<int>(Error{"refused"}).As<std::string>().error().message, "refused");
}

}  // namespace
}  // namespace ballast
