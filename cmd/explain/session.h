#pragma once

#include "cmd/explain/explanation.h"
#include "controller/autoscaler/autoscaler_controller.h"

namespace ballast::cmd {

struct Question {
  recommender::Settings settings;
  std::string ns;    // Empty for all namespaces.
  std::string name;  // Empty for every autoscaler, each in summary.
  std::optional<kube::AutoscalerKind> kind;
};

struct Findings {
  std::vector<Explanation> explanations;  // By namespace, name and kind.
  std::vector<std::string> warnings;
};

// Answers one question with a dry run of the controller itself, over lists that are read once and
// narrowed as far as the question allows. It asks for nothing outside the namespace. Loop only.
class ExplainSession {
 public:
  // `on_done` is called once.
  ExplainSession(std::unique_ptr<kube::Client> client, metrics::Prometheus prometheus,
                 Question question, std::function<void(Result<Findings>)> on_done);

 private:
  enum class Stage : std::uint8_t {
    kLookingUp,
    kListing,
    kRehearsing,  // Until all have had a pass, a rival for their pods may be unknown.
    kExplaining,
    kDone,
  };

  [[nodiscard]] bool Concerns(kube::AutoscalerKind kind) const {
    return question_.kind.value_or(kind) == kind;
  }
  void LookUp(kube::AutoscalerKind kind);
  void OnLookedUp(kube::AutoscalerKind kind, const kube::JsonReply& reply);
  void FindSelector();
  void List(const std::string& pod_selector);
  void ChooseSubjects();
  void OnReconcile(const controller::Reconciler& reconciler,
                   const controller::ReconcileReport& report);
  void Advance();
  void BeginRound(Stage stage);
  void OnDeadline();
  void Conclude();
  void Finish(Result<Findings> findings);

  std::unique_ptr<kube::Client> client_;
  metrics::Prometheus prometheus_;
  Question question_;
  std::function<void(Result<Findings>)> on_done_;
  Stage stage_ = Stage::kLookingUp;
  Findings findings_;

  std::map<kube::AutoscalerKind, kube::Call> lookups_;
  std::vector<ObjectRef> targets_;  // Of the autoscalers that have the name.
  std::optional<Error> lookup_failure_;
  kube::Discovery discovery_{*client_, [this] { advance_timer_.FireBy({}); }};
  kube::Call scale_call_;

  controller::Telemetry telemetry_;
  std::optional<controller::ClusterCache> cluster_;
  std::optional<controller::AutoscalerController> autoscaling_;
  std::vector<Subscription> subscription_;
  std::vector<const controller::Reconciler*> subjects_;
  std::unordered_set<const controller::Reconciler*> awaited_;  // In this round.
  Timer advance_timer_{[this] { Advance(); }};
  Timer deadline_{[this] { OnDeadline(); }};
};

}  // namespace ballast::cmd
