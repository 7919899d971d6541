#include "test/support/ballast.h"

#include <fmt/format.h>

#include <csignal>
#include <sstream>

#include "test/support/objects.h"

namespace ballast::test {

std::string BallastBinary() {
  const char* chosen = std::getenv("BALLAST_BINARY");
  return chosen != nullptr ? chosen : BALLAST_BUILD_DIR "/ballast";
}

std::string InstallRoles(Cluster& cluster) {
  cluster.api().Put(Namespace(kBallastNamespace));
  cluster.Apply(BALLAST_SOURCE_DIR "/manifests/rbac");
  return cluster.TokenFor(kBallastNamespace, kBallastAccount);
}

void InstallCustomResources(Cluster& cluster) {
  cluster.Apply(BALLAST_SOURCE_DIR "/manifests/crds");
}

void AllowLeaseIn(Cluster& cluster, const std::string& ns) {
  ApiClient& api = cluster.api();
  const Json shipped =
      api.Get(PathOf(Object(kRbacVersion, "Role", kBallastNamespace, "ballast-lease")));
  const Json role =
      With(Object(kRbacVersion, "Role", ns, "ballast-lease"), "/rules", shipped.at("rules"));
  api.Put(role);
  api.Put(Binding(role, kBallastNamespace, kBallastAccount));
}

Variables Resolving(const std::string& addresses) {
  return {{"LD_PRELOAD", BALLAST_BUILD_DIR "/test/e2e/liblisted_addresses.so"},
          {"LISTED_ADDRESSES", addresses},
          {"ASAN_OPTIONS", "verify_asan_link_order=0"}};
}

Ballast::Ballast(const Arguments& flags, const Variables& variables)
    : process_(
          Arguments{BallastBinary(), fmt::format("--metrics-bind-address=127.0.0.1:{}", port_)} +
              flags,
          directory_.NewPath("ballast.log"), variables) {}

HttpResponse Ballast::Get(const std::string& path) const {
  return Connection(port_).Exchange({"GET", path});
}

void Ballast::AwaitReady(Timeout timeout) {
  const bool settled =
      Eventually([&] { return process_.ExitStatus() || Get("/readyz").status == 200; }, timeout);
  if (!settled || process_.ExitStatus()) {
    throw std::runtime_error("ballast did not become ready:\n" + Tail(process_.Log()));
  }
}

std::optional<double> Ballast::Metric(const std::string& name, const Arguments& labels) const {
  std::optional<double> sum;
  std::istringstream lines(Get("/metrics").body);
  for (std::string line; std::getline(lines, line);) {
    if (line.substr(0, line.find_first_of("{ ")) != name) continue;
    if (std::ranges::all_of(labels, [&](const auto& label) { return line.contains(label); })) {
      sum = sum.value_or(0) + std::stod(line.substr(line.rfind(' ')));
    }
  }
  return sum;
}

void Ballast::Kill() {
  stopped_ = true;
  process_.Signal(SIGKILL);
  if (process_.Wait() != 128 + SIGKILL) fault_ = "ballast had ended before it was killed";
}

std::string Ballast::Stop() {
  if (!std::exchange(stopped_, true)) {
    // A process cannot handle a signal in its first instants.
    Await("ballast's first log line",
          [&] { return process_.ExitStatus() || !process_.Log().empty(); });
    if (process_.ExitStatus()) fault_ = "ballast had ended by itself. ";
    process_.Signal(SIGTERM);
    process_.Signal(SIGCONT);
    if (!Eventually([&] { return process_.ExitStatus().has_value(); })) {
      fault_ = "ballast ignored SIGTERM";
    } else if (process_.ExitStatus() != 0) {
      fault_ += fmt::format("ballast exited with status {}", *process_.ExitStatus());
    }
  }
  return HasSanitizerReport(process_.Log()) ? "a sanitizer reported on ballast" : fault_;
}

bool HasSanitizerReport(std::string_view log) {
  return log.contains("Sanitizer") || log.contains(": runtime error: ");
}

}  // namespace ballast::test
