#pragma once

#include "http/url.h"
#include "kube/cache/list_reader.h"
#include "kube/client.h"
#include "metrics/resource/usage_table.h"

namespace ballast::metrics {

// One whole read, by namespace. The nodes are under the empty name.
using UsageSnapshot = kube::TextMap<UsageTable>;

[[nodiscard]] kube::Resource ResourceMetrics(std::string plural);

// Reads one list of the resource metrics API: when asked, and at least once in each period. A read
// replaces the snapshot only if it arrives whole. Loop only.
class UsageReader {
 public:
  using OnRead = std::function<void(bool changed)>;

  UsageReader(kube::Client& client, kube::Request request, Duration period, OnRead on_read);

  // Reads as soon as the spacing between reads allows.
  void Refresh();

  // Null until a read has succeeded.
  [[nodiscard]] const std::shared_ptr<const UsageSnapshot>& snapshot() const { return snapshot_; }
  // Null if there is none, or if reads have been failing for too long.
  [[nodiscard]] const UsageTable* TableOf(std::string_view ns) const {
    return snapshot_ && !failed() ? kube::FindIn(*snapshot_, ns) : nullptr;
  }
  // Whether any read has ended, well or not.
  [[nodiscard]] bool answered() const { return snapshot_ || !error_.empty(); }
  // Why the latest read failed; empty if it did not.
  [[nodiscard]] const std::string& error() const { return error_; }
  // Whether reads have been failing for too long to go on with the snapshot.
  [[nodiscard]] bool failed() const;
  [[nodiscard]] bool reading() const { return call_ != nullptr; }
  // When the read behind the snapshot began.
  [[nodiscard]] Instant read_at() const { return read_at_; }

 private:
  void Read();
  void AddItem(JsonView item);
  void OnReply(const kube::Reply& reply);
  void Fail(const kube::ApiError& error);

  kube::Client& client_;
  kube::Request request_;
  Duration period_;
  OnRead on_read_;
  std::shared_ptr<const UsageSnapshot> snapshot_;
  UsageSnapshot incoming_;
  UsageSnapshot::value_type* filling_ = nullptr;
  std::optional<kube::ListReader> reader_;
  std::string error_;
  Instant began_at_;
  Instant read_at_ = SteadyNow();
  Instant changed_at_;
  Instant failing_since_;
  Backoff backoff_;
  kube::Call call_;
  Timer timer_{[this] { Read(); }};
};

}  // namespace ballast::metrics
