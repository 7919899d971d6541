#include <fmt/core.h>
#include <glog/logging.h>

#include <algorithm>
#include <csignal>

#include "cmd/commands.h"
#include "http/tls.h"

namespace ballast::cmd {
namespace {

int PrintVersion(const std::vector<std::string>& /*operands*/) {
  fmt::print("ballast {}\n", BALLAST_VERSION);
  return 0;
}

int ListCommands(std::span<const Command> commands) {
  fmt::print("\nCommands:\n");
  for (const Command& each : commands.subspan(1)) fmt::print("  {:9}{}\n", each.name, each.summary);
  return 0;
}

int Main(std::string_view program, std::vector<std::string> arguments) {
  const std::vector<Command> commands = {ControllerCommand(),
                                         ExplainCommand(),
                                         PlanCommand(),
                                         ReplayCommand(),
                                         {.name = "version",
                                          .usage = "ballast version",
                                          .summary = "Prints the version.",
                                          .run = PrintVersion}};
  if (!arguments.empty() && arguments[0] == "--version") arguments[0] = "version";
  if (arguments.size() == 1 && arguments[0] == "help") arguments[0] = "--help";
  const auto named = std::find_if(commands.begin() + 1, commands.end(), [&](const Command& each) {
    return !arguments.empty() && each.name == arguments[0];
  });
  const bool is_named = named != commands.end();
  // A mistyped plugin command must not start a controller with the user's own rights.
  if (!is_named && program.ends_with("kubectl-ballast")) {
    if (!arguments.empty() && arguments[0] != "--help" && arguments[0] != "-h")
      return Fail(kExitUsage,
                  {fmt::format("\"{}\" is not a command; flags go after one", arguments[0])});
    fmt::print("Usage: kubectl ballast COMMAND [--help]\n");
    return ListCommands(commands);
  }
  const Command& command = is_named ? *named : commands.front();
  const Result<Invocation> invocation =
      ParseArguments(command, std::span(arguments).subspan(is_named ? 1 : 0));
  if (!invocation) return Fail(kExitUsage, invocation.error());
  if (!invocation->wants_help) return command.run(invocation->operands);
  fmt::print("{}", HelpOf(command));
  return is_named ? 0 : ListCommands(commands);
}

}  // namespace
}  // namespace ballast::cmd

int main(int count, char** words) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(words[0]);
  std::signal(SIGPIPE, SIG_IGN);
  ballast::http::PrepareTls();
  return ballast::cmd::Main(words[0], {words + 1, words + count});
}
