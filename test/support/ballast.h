#pragma once

#include <optional>
#include <string>

#include "test/support/cluster.h"

namespace ballast::test {

// The service account that the shipped roles are bound to, and its user name.
inline constexpr const char* kBallastNamespace = "ballast-system";
inline constexpr const char* kBallastAccount = "ballast";
inline constexpr const char* kBallastUser = "system:serviceaccount:ballast-system:ballast";

// BALLAST_BINARY, or else the one in the build folder.
[[nodiscard]] std::string BallastBinary();

// Applies the shipped roles, and returns a token that has those rights and no more.
std::string InstallRoles(Cluster& cluster);
void InstallCustomResources(Cluster& cluster);

// Copies the shipped Role for the Lease into another namespace.
void AllowLeaseIn(Cluster& cluster, const std::string& ns);

// Makes ballast resolve every name to these addresses; one that begins with "silent." never.
[[nodiscard]] Variables Resolving(const std::string& addresses);

// A running ballast, with its endpoint on a port of its own.
class Ballast {
 public:
  explicit Ballast(const Arguments& flags, const Variables& variables = {});

  [[nodiscard]] Process& process() { return process_; }
  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] HttpResponse Get(const std::string& path) const;
  [[nodiscard]] bool Logged(std::string_view text) const { return process_.Log().contains(text); }

  // Waits for /readyz, and fails at once if the process has ended.
  void AwaitReady(Timeout timeout = kDefaultTimeout);

  // The sum of the series of that name that have all the `labels`, each written as name="value".
  // Nothing if there is none.
  [[nodiscard]] std::optional<double> Metric(const std::string& name,
                                             const Arguments& labels = {}) const;

  // Sends SIGKILL. Stop does not report that exit as a fault.
  void Kill();

  // SIGTERM. Returns what was wrong with the run, such as an earlier exit, a bad exit status or a
  // sanitizer's report, or else "".
  [[nodiscard]] std::string Stop();

 private:
  TemporaryDirectory directory_;
  int port_ = ReservePort();
  Process process_;
  bool stopped_ = false;
  std::string fault_;
};

// Whether a sanitizer has written to this log.
[[nodiscard]] bool HasSanitizerReport(std::string_view log);

}  // namespace ballast::test
