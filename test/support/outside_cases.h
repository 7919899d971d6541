// Tests over cases that are not part of the project. Each exists only when an environment variable
// names the folder of its cases, so that no test ever skips:
//
//   OUTSIDE_TEST("BALLAST_TRACES", TraceTest, ReadsPublishedFile) {
//     EXPECT_TRUE(ParseTrace(test::ReadOutsideFile("BALLAST_TRACES", "requests.csv")));
//   }
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace ballast::test {

// The folder that `variable` names. Empty if it is not set.
inline std::string OutsideFolder(const char* variable) {
  const char* folder = std::getenv(variable);
  return folder != nullptr ? folder : "";
}

// Throws, which fails the running test, if the file cannot be opened.
inline std::string ReadOutsideFile(const char* variable, const std::string& name) {
  const std::string path = OutsideFolder(variable) + "/" + name;
  const std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path + "; check " + variable);
  return (std::ostringstream() << file.rdbuf()).str();
}

template <typename Fixture, typename Case>
bool RegisterOutsideTest(const char* variable, const char* suite, const char* name,
                         const char* file, int line) {
  if (OutsideFolder(variable).empty()) return false;
  testing::RegisterTest(suite, name, nullptr, nullptr, file, line,
                        []() -> Fixture* { return new Case; });
  return true;
}

}  // namespace ballast::test

// NOLINTBEGIN(bugprone-macro-parentheses): `Fixture` is a type.
#define BALLAST_OUTSIDE_TEST(variable, Fixture, Suite, Name)                              \
  class Suite##Name : public Fixture {                                                    \
    void TestBody() override;                                                             \
  };                                                                                      \
  [[maybe_unused]] const bool k##Suite##Name##Registered =                                \
      ::ballast::test::RegisterOutsideTest<Fixture, Suite##Name>(variable, #Suite, #Name, \
                                                                 __FILE__, __LINE__);     \
  void Suite##Name::TestBody()
// NOLINTEND(bugprone-macro-parentheses)

// Like TEST and TEST_F, for a test that exists only when `variable` is set and not empty.
#define OUTSIDE_TEST(variable, Suite, Name) \
  BALLAST_OUTSIDE_TEST(variable, ::testing::Test, Suite, Name)
#define OUTSIDE_TEST_F(variable, Fixture, Name) \
  BALLAST_OUTSIDE_TEST(variable, Fixture, Fixture, Name)
