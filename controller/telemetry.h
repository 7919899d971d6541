#pragma once

#include <map>
#include <memory>

#include "api/autoscaler.h"
#include "kube/client.h"

namespace prometheus {
class Counter;
class Histogram;
class Registry;
}  // namespace prometheus

namespace ballast::controller {

// The counters and histograms behind /metrics. Loop only.
class Telemetry {
 public:
  enum class Action : std::uint8_t { kNone, kScaleUp, kScaleDown };
  enum class ErrorKind : std::uint8_t { kNone, kSpec, kInternal };

  [[nodiscard]] static Action ActionOf(int from, int to) {
    return to == from ? Action::kNone : to > from ? Action::kScaleUp : Action::kScaleDown;
  }

  Telemetry();
  ~Telemetry();

  void CountReconcile(Action action, ErrorKind error, Duration took);
  void CountMetric(MetricType type, Action action, ErrorKind error, Duration took);
  void CountRequest(const kube::Request& request, int status, std::string_view cluster);
  // For the controllers other than the autoscaler's.
  void CountReconcile(const char* controller);
  void NoteLateness(Duration late);

  // For counters that change rarely.
  void Count(const std::string& name, const std::string& help,
             const std::map<std::string, std::string>& labels, int amount = 1);

  // Sets one series, which is exported for as long as a copy of this function lives.
  using Gauge = std::function<void(double value)>;
  [[nodiscard]] Gauge AddGauge(const std::string& name, const std::string& help,
                               const std::map<std::string, std::string>& labels);

  // In the Prometheus text format.
  [[nodiscard]] std::string Render() const;

 private:
  struct Timed {
    prometheus::Counter* count = nullptr;
    prometheus::Histogram* seconds = nullptr;
  };

  void CountTimed(std::optional<MetricType> type, Action action, ErrorKind error, Duration took);

  std::unique_ptr<prometheus::Registry> registry_;
  std::map<std::tuple<std::optional<MetricType>, Action, ErrorKind>, Timed> timed_;
  std::map<std::tuple<std::string_view, std::string, int, std::string>, prometheus::Counter*>
      requests_;
  prometheus::Histogram* lateness_;
};

}  // namespace ballast::controller
