#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "test/support/files.h"
#include "test/support/wait.h"

namespace ballast::test {

using Arguments = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

[[nodiscard]] Arguments operator+(Arguments first, const Arguments& second);

// Looks in KUBEBUILDER_ASSETS, then where hack/install.sh installs, then on PATH.
[[nodiscard]] std::string FindProgram(const std::string& name);

// A child process. It is killed when this object is destroyed or the thread that started it ends,
// however that happens. It inherits the environment, less anything that points to a real cluster.
class Process {
 public:
  // Standard output and standard error are appended to `log`.
  Process(const Arguments& command, Path log, const Variables& variables = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void Signal(int signal);

  // The exit status once it has ended; 128 plus the number of a fatal signal.
  std::optional<int> ExitStatus();
  int Wait(Timeout timeout = kDefaultTimeout);

  [[nodiscard]] std::string Log() const { return ReadFile(log_); }
  [[nodiscard]] double CpuSeconds() const;
  [[nodiscard]] double ResidentMebibytes() const { return Mebibytes("VmRSS:"); }
  [[nodiscard]] double PeakMebibytes() const { return Mebibytes("VmHWM:"); }

 private:
  [[nodiscard]] double Mebibytes(const std::string& field) const;

  Path log_;
  pid_t pid_ = 0;
  std::optional<int> exit_status_;
};

struct Outcome {
  int status = 0;
  std::string output;  // Both streams.
};

Outcome RunToEnd(const Arguments& command, const Variables& variables = {});

// The output of a command that has to succeed.
std::string OutputOf(const Arguments& command);

}  // namespace ballast::test
