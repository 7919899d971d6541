#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/result.h"

namespace ballast::cmd {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

// Flags that belong together in the help, by their dashed names.
struct FlagGroup {
  std::string_view title;
  std::vector<std::string_view> flags;
};

struct Command {
  std::string_view name;  // Empty for the controller itself.
  std::string_view usage;
  std::string_view summary;
  std::vector<FlagGroup> groups;
  std::size_t max_operands = 0;
  int (*run)(const std::vector<std::string>& operands) = nullptr;
};

struct Invocation {
  std::vector<std::string> operands;
  bool wants_help = false;
};

// Sets the command's flags. gflags' own parser would exit 1, and would take any linked library's
// flags too. The error is one line that names the argument.
Result<Invocation> ParseArguments(const Command& command, std::span<const std::string> arguments);

[[nodiscard]] std::string HelpOf(const Command& command);

[[nodiscard]] bool WasGiven(const char* flag);

// The flag as the user wrote it, which may be one of its other names.
std::string& SpellingOf(std::string_view flag);

// Prints "ballast: ..." on one line of the standard error, and returns `code`.
int Fail(int code, const Error& error);

}  // namespace ballast::cmd
