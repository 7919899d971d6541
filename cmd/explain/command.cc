#include <gflags/gflags.h>
#include <glog/logging.h>
#include <unistd.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "cmd/commands.h"
#include "cmd/common_flags.h"
#include "cmd/explain/session.h"

DEFINE_bool(all_namespaces, false, "List the autoscalers of every namespace.");

namespace ballast::cmd {
namespace {

// As kubectl takes them: "hpa", "autoscalers", "autoscaler.ballast.dev".
std::optional<kube::AutoscalerKind> AutoscalerKindNamed(const std::string& text) {
  const std::string word = boost::to_lower_copy(text.substr(0, text.find('.')));
  if (word == "hpa") return kube::AutoscalerKind::kNative;
  for (const auto kind : {kube::AutoscalerKind::kNative, kube::AutoscalerKind::kCustom}) {
    if (word == ResourceOf(kind).plural || word + 's' == ResourceOf(kind).plural) return kind;
  }
  return std::nullopt;
}

// From NAME, KIND/NAME or KIND NAME.
Result<Ok> TakeSubject(const std::vector<std::string>& operands, Question& question) {
  if (operands.empty()) return Ok{};
  if (FLAGS_all_namespaces) return Error{"a name needs its namespace, and not --all-namespaces"};
  const std::string subject = operands.size() == 1 ? operands[0] : operands[0] + '/' + operands[1];
  const std::size_t slash = subject.find('/');
  question.name = subject.substr(slash + 1);
  if (slash != std::string::npos) {
    const std::string kind = subject.substr(0, slash);
    question.kind = AutoscalerKindNamed(kind);
    if (!question.kind) return Error{'"' + kind + "\" is neither hpa nor autoscaler"};
  }
  if (!IsDnsSubdomain(question.name)) return Error{'"' + question.name + "\" is not a valid name"};
  return Ok{};
}

Result<Findings> RunSession(Question& question, kube::RateLimit limit,
                            const metrics::Prometheus::Options& prometheus_options) {
  std::promise<Result<Findings>> findings;
  OnLoop<ExplainSession> session;
  const Result<Ok> started = RunOnLoop([&]() -> Result<Ok> {
    auto client = Connect(limit);
    if (!client) return client.error();
    auto prometheus = metrics::Prometheus::Connect(prometheus_options);
    if (!prometheus) return prometheus.error();
    if (question.ns.empty()) question.ns = (*client)->config().default_namespace;
    if (FLAGS_all_namespaces) question.ns.clear();
    session.reset(new ExplainSession(
        std::move(*client), std::move(*prometheus), question,
        [&findings](Result<Findings> found) { findings.set_value(std::move(found)); }));
    return Ok{};
  });
  if (!started) return started.error();
  return findings.get_future().get();
}

bool WantsColour() {
  const kube::Environment& environment = kube::StartingEnvironment();
  const std::string* refusal = kube::FindIn(environment, "NO_COLOR");
  const std::string* terminal = kube::FindIn(environment, "TERM");
  return isatty(STDOUT_FILENO) != 0 && (refusal == nullptr || refusal->empty()) &&
         (terminal == nullptr || *terminal != "dumb");
}

void PrintExplanations(const Question& question, const std::vector<Explanation>& explanations) {
  if (explanations.empty()) {
    return fmt::print(stderr, "No autoscalers in {}.\n",
                      question.ns.empty() ? "any namespace" : "the namespace " + question.ns);
  }
  if (question.name.empty()) return fmt::print("{}", RenderTable(explanations, WantsColour()));
  for (const Explanation& each : explanations)
    fmt::print("{}{}", &each == &explanations.front() ? "" : "\n", RenderText(each, WantsColour()));
}

int RunExplain(const std::vector<std::string>& operands) {
  FlagChecks checks;
  Question question{TakeSettings(checks), TakeNamespace(checks)};
  const kube::RateLimit limit = TakeRateLimit(checks);
  const bool as_json = TakeJsonOutput(checks);
  metrics::Prometheus::Options prometheus = TakePrometheus(checks);
  // The list guards the operator's rights to Prometheus. These are the user's own.
  if (prometheus.allowed.empty()) prometheus.allowed = {""};
  if (checks.error()) return Fail(kExitUsage, *checks.error());
  if (const Result<Ok> taken = TakeSubject(operands, question); !taken)
    return Fail(kExitUsage, taken.error());

  FLAGS_minloglevel = google::GLOG_ERROR;  // What the controller would log is in the answer.
  const Result<Findings> findings = RunSession(question, limit, prometheus);
  if (!findings) return Fail(kExitFailure, findings.error());
  for (const std::string& warning : findings->warnings) Fail(0, {"warning: " + warning});
  if (as_json) {
    fmt::print("{}", RenderJson(findings->explanations));
  } else {
    PrintExplanations(question, findings->explanations);
  }
  return 0;
}

}  // namespace

Command ExplainCommand() {
  return {
      .name = "explain",
      .usage =
          "ballast explain [-n NAMESPACE] [hpa/|autoscaler/]NAME\n"
          "       ballast explain [-n NAMESPACE | -A]",
      .summary = "Says why an autoscaler's target has its count, or lists autoscalers' problems.",
      .groups = {{"What to show", {"all-namespaces", "output"}},
                 ConnectionFlags(),
                 DecisionFlags(),
                 PrometheusFlags()},
      .max_operands = 2,
      .run = RunExplain};
}

}  // namespace ballast::cmd
