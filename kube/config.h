#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "http/url.h"
#include "runtime/environment.h"

namespace ballast::kube {

// A certificate, key or token: given inline, or in a file that may be replaced while we run.
struct Material {
  std::string content;
  std::filesystem::path file;

  [[nodiscard]] bool empty() const { return content.empty() && file.empty(); }
};

// A program that prints credentials.
struct ExecPlugin {
  // Whether it is given the standard input.
  enum class InteractiveMode : std::uint8_t { kNever, kIfAvailable, kAlways };

  std::string api_version;
  std::string command;
  std::vector<std::string> arguments;
  Environment environment;  // Complete but for KUBERNETES_EXEC_INFO.
  std::string install_hint;
  InteractiveMode interactive_mode = InteractiveMode::kIfAvailable;
  std::string cluster_info;  // JSON; empty unless the plugin is to be told of the cluster.
};

// How to reach one server and authenticate to it.
struct Config {
  http::Url server;
  std::optional<http::Url> proxy;
  std::string tls_server_name;
  bool skip_verification = false;
  Material authority;  // The only trust root if given; otherwise the system's are used.
  Material certificate;
  Material key;
  Material token;
  std::optional<ExecPlugin> exec;
  std::vector<std::pair<std::string, std::string>> headers;  // Sent with every request.
  std::string default_namespace = "default";

  [[nodiscard]] http::Endpoint endpoint() const {
    return {server, proxy, tls_server_name, skip_verification};
  }
};

// Takes the first that exists of `kubeconfig`, the KUBECONFIG list, the pod's service account and
// ~/.kube/config. An empty `context` means the current one. A setting that we do not implement is
// refused by name. No error quotes a credential.
Result<Config> LoadConfig(const std::string& kubeconfig, const std::string& context,
                          const Environment& environment);

// The names of the contexts in one file.
Result<std::set<std::string>> ListContexts(const std::string& kubeconfig);

}  // namespace ballast::kube
