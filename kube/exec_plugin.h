#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "api/time.h"
#include "kube/config.h"

namespace ballast::kube {

struct PluginCredential {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<Timestamp> expires;
};

// Runs the plugin with no shell, a deadline and a cap on its output. It blocks, so it must not be
// called on the loop. An error never holds what the plugin printed.
Result<PluginCredential> RunPlugin(const ExecPlugin& plugin, const std::stop_token& stop);

}  // namespace ballast::kube
