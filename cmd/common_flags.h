#pragma once

#include "cmd/flag_checks.h"
#include "kube/cache/namespace_demand.h"
#include "kube/client.h"
#include "recommender/inputs.h"

// The flags that several commands share.
namespace ballast::cmd {

[[nodiscard]] FlagGroup ConnectionFlags();
[[nodiscard]] FlagGroup DecisionFlags();

[[nodiscard]] recommender::Settings TakeSettings(FlagChecks& checks);
[[nodiscard]] kube::RateLimit TakeRateLimit(FlagChecks& checks);
// Empty if none was given.
[[nodiscard]] std::string TakeNamespace(FlagChecks& checks);

// Whether --output asks for JSON.
[[nodiscard]] bool TakeJsonOutput(FlagChecks& checks);
[[nodiscard]] kube::Namespaces TakeNamespaces(FlagChecks& checks, std::string_view flag,
                                              const std::string& list);

// By --kubeconfig and --context. It sends nothing yet. Loop only.
Result<std::unique_ptr<kube::Client>> Connect(EventLoop& loop, kube::RateLimit limit);

}  // namespace ballast::cmd
