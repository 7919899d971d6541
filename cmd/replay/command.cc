#include <fmt/format.h>
#include <gflags/gflags.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "api/limits.h"
#include "cmd/commands.h"
#include "cmd/common_flags.h"
#include "cmd/replay/manifest.h"
#include "encoding/json.h"
#include "replay/report.h"
#include "replay/trace_text.h"
#include "runtime/file.h"

DEFINE_string(trace, "",
              "Total load over time: CSV with a time and a load, or the JSON reply to a Prometheus "
              "range query.");
DEFINE_string(autoscaler, "",
              "A YAML or JSON file with a HorizontalPodAutoscaler or an Autoscaler.");
DEFINE_string(name, "", "Which autoscaler, if the file has several.");
DEFINE_string(pod_capacity, "",
              "The load, in the trace's unit, that puts one pod at 100% of its CPU request.");
DEFINE_string(pod_startup, "1m", "How long a new pod takes to serve.");
DEFINE_string(chart, "", "Write a page with charts here; or only the image, if it ends in .svg.");
DEFINE_string(chart_last, "", "Chart only this much of the trace's end, such as 24h.");
DEFINE_bool(sweep, false,
            "Try many targets, tolerances and scale-down windows, and print the best of them.");
DEFINE_string(trace_column, "", "The load's column, by name or number, if there are several.");
DEFINE_string(trace_time_format, "",
              "The times' form, such as '%d/%m/%Y %H:%M', if it is in doubt.");
DEFINE_string(trace_time_zone, "UTC", "The zone of times that have no offset.");
DEFINE_string(trace_decimal_mark, "", "A point or a comma, if it is in doubt.");

namespace ballast::cmd {
namespace {

using replay::Run;

struct ReplayJob {
  replay::Setup setup;
  replay::Trace trace;
  Manifest manifest;
  std::optional<Duration> chart_last;
  bool as_json = false;
};

ReplayJob TakeReplayFlags(FlagChecks& checks) {
  checks.Require(!FLAGS_trace.empty(), "trace", "a file of load over time is required");
  checks.Require(!FLAGS_autoscaler.empty(), "autoscaler", "a manifest is required");
  checks.Require(!FLAGS_pod_capacity.empty(), "pod-capacity",
                 "the load that fills one pod is required");
  const double capacity = ParseNumber<double>(FLAGS_pod_capacity).value_or(0);
  checks.Require(capacity >= 1e-9 && capacity <= 1e15, "pod-capacity",
                 replay::Quoted(FLAGS_pod_capacity) + " is not a number from 1e-9 to 1e15");
  const std::string& mark = FLAGS_trace_decimal_mark;
  checks.Require(mark.empty() || mark == "." || mark == ",", "trace-decimal-mark",
                 "it must be a point or a comma");
  ReplayJob job{.setup = {.settings = TakeSettings(checks),
                          .pod_capacity = capacity,
                          .pod_startup = checks.TakeDuration("pod-startup", FLAGS_pod_startup)},
                .as_json = TakeJsonOutput(checks)};
  for (const std::string* input : {&FLAGS_trace, &FLAGS_autoscaler}) {
    std::error_code absent;
    checks.Require(!std::filesystem::equivalent(FLAGS_chart, *input, absent), "chart",
                   "it would overwrite " + *input);
  }
  if (!FLAGS_chart_last.empty()) {
    checks.Require(!FLAGS_chart.empty(), "chart-last", "it needs --chart");
    job.chart_last = checks.TakeDuration("chart-last", FLAGS_chart_last, std::chrono::minutes{1});
  }
  return job;
}

Result<Ok> ReadReplayFiles(ReplayJob& job) {
  const Result<std::string> yaml = ReadFile(FLAGS_autoscaler, 8 * kMebibyte);
  if (!yaml) return yaml.error();
  Result<Manifest> manifest = ParseManifest(*yaml, FLAGS_name);
  if (!manifest) return Error{FLAGS_autoscaler + ": " + manifest.error().message};
  job.manifest = std::move(*manifest);
  job.setup.spec = job.manifest.spec;

  const Result<std::string> text = ReadFile(FLAGS_trace, replay::kMaxTraceFileBytes);
  if (!text) return text.error();
  Result<replay::Trace> trace =
      replay::ParseTrace(*text, {FLAGS_trace_column, FLAGS_trace_time_format,
                                 FLAGS_trace_decimal_mark, FLAGS_trace_time_zone});
  if (!trace) return Error{FLAGS_trace + ": " + trace.error().message};
  job.trace = std::move(*trace);
  return Ok{};
}

// The autoscaler as it is written, and beside a forecast, the same without it.
Result<std::vector<Run>> ReplayRuns(const ReplayJob& job) {
  std::vector<Run> runs = {{job.setup.spec.forecast ? "With forecast" : "As written"}};
  if (job.setup.spec.forecast && (!job.as_json || !FLAGS_chart.empty())) {
    runs.push_back({"Without forecast"});
  }
  replay::Setup setup = job.setup;
  for (Run& run : runs) {
    const auto outcome = Simulate(job.trace, setup, FLAGS_chart.empty() ? nullptr : &run.timeline);
    if (!outcome) return outcome.error();
    run.outcome = *outcome;
    setup.spec.forecast.reset();
  }
  return runs;
}

void WarnOfOmissions(const ReplayJob& job, const replay::Outcome& outcome) {
  if (job.setup.spec.metrics.size() > 1) {
    fmt::print(stderr,
               "ballast: the trace drives spec.metrics[{}]; the other metrics are left out\n",
               *replay::ReplayedMetric(job.setup.spec));
  }
  if (outcome.gap_seconds > 0) {
    fmt::print(stderr, "ballast: the trace has no load for {}; the metric fails in those gaps\n",
               FormatDuration(std::chrono::seconds{std::llround(outcome.gap_seconds)}));
  }
}

Result<Ok> WriteChart(const ReplayJob& job, std::span<const Run> runs) {
  replay::Period period{job.trace.front().start, job.trace.back().end};
  if (job.chart_last)
    period.start = std::max(period.start, period.end - OnWallClock(*job.chart_last));
  const std::string title = fmt::format("Replay of {} on {}", job.manifest.name,
                                        std::filesystem::path(FLAGS_trace).filename().string());
  std::ofstream file(FLAGS_chart, std::ios::binary);
  file << (FLAGS_chart.ends_with(".svg") ? DrawFigure(runs, job.setup.pod_capacity, period)
                                         : ChartPage(title, runs, job.setup.pod_capacity, period));
  file.close();
  if (file) return Ok{};
  return Error{fmt::format("cannot write {}: {}", FLAGS_chart, std::strerror(errno))};
}

nlohmann::json OutcomeJson(const replay::Outcome& outcome) {
  return {{"podHours", outcome.pod_hours},
          {"unservedShare", outcome.unserved_share},
          {"overloadedSeconds", outcome.overloaded_seconds},
          {"scaleWrites", outcome.scale_writes},
          {"gapSeconds", outcome.gap_seconds}};
}

void DrawProgress(std::size_t done, std::size_t total) {
  constexpr std::size_t kWidth = 40;
  if (isatty(STDERR_FILENO) == 0) return;
  fmt::print(stderr, "\r[{:{}}] {}/{}{}", std::string(done * kWidth / total, '#'), kWidth, done,
             total, done == total ? "\r\033[K" : "");
}

// Adds to both forms of the output.
Result<Ok> ReportSweep(const ReplayJob& job, const replay::Outcome& present, std::string& text,
                       nlohmann::json& document) {
  const auto trials =
      Sweep(job.trace, job.setup, std::thread::hardware_concurrency(), DrawProgress);
  if (!trials) return trials.error();
  const std::vector<replay::Trial> front = ParetoFront(*trials);
  const replay::Trial& suggested = Suggested(front, present);
  const std::string yaml = TunedYaml(job.manifest, suggested.parameters, job.setup.pod_capacity);
  const bool serves_as_much = suggested.outcome.unserved_share <= present.unserved_share;
  const bool better = serves_as_much && suggested.outcome.pod_hours < present.pod_hours;
  text += fmt::format(
      "\nOf {} settings, no other beats these on both pod-hours and unserved load:\n\n{}\n"
      "# * {}{}. Scale writes: {}, against {}.\n{}",
      trials->size(), replay::TableText(TableOf(front, suggested)),
      serves_as_much ? "The cheapest that serves as much as yours" : "The one that serves most",
      better ? "" : "; it does not beat yours", suggested.outcome.scale_writes,
      present.scale_writes, yaml);
  document["suggestedYaml"] = yaml;
  for (const replay::Trial& trial : front) {
    nlohmann::json& row = document["sweep"].emplace_back(OutcomeJson(trial.outcome));
    row["targetPercent"] = trial.parameters.target_percent;
    row["tolerance"] = trial.parameters.tolerance_percent / 100.0;
    row["downscaleWindowSeconds"] = trial.parameters.downscale_window.count();
    row["suggested"] = &trial == &suggested;
  }
  return Ok{};
}

Result<std::string> Replay(ReplayJob& job) {
  if (const Result<Ok> read = ReadReplayFiles(job); !read) return read.error();
  const Result<std::vector<Run>> runs = ReplayRuns(job);
  if (!runs) return runs.error();
  const replay::Outcome& outcome = runs->front().outcome;
  WarnOfOmissions(job, outcome);
  if (!FLAGS_chart.empty()) {
    if (const Result<Ok> written = WriteChart(job, *runs); !written) return written.error();
  }
  std::string text =
      fmt::format("From {} to {}:\n\n{}", FormatTimestamp(job.trace.front().start),
                  FormatTimestamp(job.trace.back().end), replay::TableText(TableOf(*runs)));
  nlohmann::json document = OutcomeJson(outcome);
  if (FLAGS_sweep) {
    if (const Result<Ok> swept = ReportSweep(job, outcome, text, document); !swept)
      return swept.error();
  }
  return job.as_json ? Serialize(document) + '\n' : text;
}

int RunReplay(const std::vector<std::string>& /*operands*/) {
  FlagChecks checks;
  ReplayJob job = TakeReplayFlags(checks);
  if (checks.error()) return Fail(kExitUsage, *checks.error());
  const Result<std::string> output = Replay(job);
  if (!output) return Fail(kExitFailure, output.error());
  fmt::print("{}", *output);
  return 0;
}

}  // namespace

Command ReplayCommand() {
  return {
      .name = "replay",
      .usage = "ballast replay --trace=FILE --autoscaler=FILE --pod-capacity=N [flags]",
      .summary = "Runs an autoscaler over a load trace, with no cluster.",
      .groups = {{"Replay", {"trace", "autoscaler", "name", "pod-capacity", "pod-startup"}},
                 {"Output", {"output", "chart", "chart-last", "sweep"}},
                 {"CSV traces",
                  {"trace-column", "trace-time-format", "trace-time-zone", "trace-decimal-mark"}},
                 DecisionFlags()},
      .run = RunReplay};
}

}  // namespace ballast::cmd
