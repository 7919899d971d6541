// Compares a forecast with none at equal pod-hours. See docs/forecast.md.
#include <fmt/core.h>
#include <gflags/gflags.h>

#include <cmath>
#include <filesystem>

#include "replay/trace_text.h"
#include "runtime/file.h"
#include "test/replay/support/comparison.h"
#include "test/replay/support/shapes.h"

DEFINE_uint32(days, 14, "How many days of each trace to replay.");
DEFINE_uint32(skip_days, 0, "How many days to leave out at the start of each file.");
DEFINE_uint32(seed, 1, "Of the generated shapes.");
DEFINE_uint32(startup_seconds, 120, "How long a pod takes to serve.");
DEFINE_uint32(downscale_seconds, 300, "The scale-down window.");

namespace ballast::replay {
namespace {

struct Subject {
  std::string name;
  Trace trace;
  double pod_capacity = 0;
};

Result<Subject> ReadSubject(const std::string& argument) {
  const std::size_t colon = argument.rfind(':');
  if (colon == std::string::npos) {
    const Result<Trace> shape = MakeShape(argument, static_cast<int>(FLAGS_days), FLAGS_seed);
    if (!shape) return Error{"give FILE:CAPACITY or a shape; " + shape.error().message};
    return Subject{argument, *shape, kShapePodCapacity};
  }
  const std::filesystem::path path = argument.substr(0, colon);
  const double capacity = ParseNumber<double>(argument.substr(colon + 1)).value_or(0);
  if (!(capacity > 0)) return Error{"the capacity must be a number above zero"};
  const Result<std::string> text = ReadFile(path, kMaxTraceFileBytes);
  if (!text) return text.error();
  Result<Trace> trace = ParseTrace(*text);
  if (!trace) return trace.error();
  const Timestamp first = trace->front().start + std::chrono::days{FLAGS_skip_days};
  const Timestamp end = first + std::chrono::days{FLAGS_days};
  std::erase_if(*trace,
                [&](const Interval& each) { return each.start < first || each.start >= end; });
  if (!trace->empty() && !trace->front().load) trace->erase(trace->begin());
  if (trace->empty()) return Error{"it has no load on those days"};
  return Subject{path.stem(), std::move(*trace), capacity};
}

// Prints a row, and returns its gain.
Result<double> PrintComparison(const std::string& argument) {
  const Result<Subject> subject = ReadSubject(argument);
  if (!subject) return subject.error();
  Setup setup = PlainSetup(subject->pod_capacity);
  setup.pod_startup = std::chrono::seconds{FLAGS_startup_seconds};
  setup.settings.downscale_window = std::chrono::seconds{FLAGS_downscale_seconds};
  const Result<Comparison> result = CompareForecast(subject->trace, setup);
  if (!result) return result.error();
  fmt::print("| {} | {:.0f} | {:.3g}% | {:.3g}% | {:.1f}% | {:.2f}x | {:.2f}x |\n", subject->name,
             result->plain.pod_hours, result->plain.unserved_share * 100,
             result->unserved_share * 100, result->target, result->gain(), result->write_ratio());
  return result->gain();
}

int CompareAll(std::vector<std::string> arguments) {
  if (arguments.empty()) {
    for (const std::string_view name : ShapeNames()) arguments.emplace_back(name);
  }
  fmt::print(
      "| Trace | Pod-hours | Unserved without | Unserved with | Target with | Gain | Writes |\n"
      "|---|--:|--:|--:|--:|--:|--:|\n");
  double log_gain = 0;
  for (const std::string& argument : arguments) {
    const Result<double> gain = PrintComparison(argument);
    if (!gain) {
      fmt::print(stderr, "{}: {}\n", argument, gain.error().message);
      return 1;
    }
    log_gain += std::log(*gain) / static_cast<double>(arguments.size());
  }
  fmt::print("| Geometric mean | | | | | {:.2f}x | |\n", std::exp(log_gain));
  return 0;
}

}  // namespace
}  // namespace ballast::replay

int main(int count, char** words) {
  gflags::SetUsageMessage("[FILE:CAPACITY | SHAPE]...; by default, every generated shape");
  gflags::ParseCommandLineFlags(&count, &words, true);
  if (FLAGS_days < 1 || FLAGS_days > ballast::replay::kMaxTrace.count()) {
    fmt::print(stderr, "--days must be from 1 to {}\n", ballast::replay::kMaxTrace.count());
    return 2;
  }
  return ballast::replay::CompareAll({words + 1, words + count});
}
