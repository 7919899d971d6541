#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "api/loadable.h"
#include "api/text_map.h"
#include "kube/cache/list_reader.h"
#include "kube/client.h"
#include "kube/resource.h"
#include "metrics/resource/usage_api.h"
#include "metrics/resource/usage_table.h"
#include "runtime/backoff.h"

namespace ballast::metrics {

// The latest readings, by namespace. The nodes are under the empty name.
using UsageSnapshot = TextMap<UsageTable>;

struct Usage {
  const UsageTable* table;  // Empty if the namespace has no readings. Valid until the next read.
  bool stale = false;       // The latest read failed or is late, or reads have long been outdated.
};

// One list of the resource metrics API.
struct UsageList {
  std::string plural;
  std::string scope;  // A namespace, or empty for all.
  std::string selector;
  Duration period{};
  Duration timeout{};
};

// Reads one list of the resource metrics API: when asked, and at least once in each period. A read
// goes into the snapshot, which readers may share, only if it arrives whole, and never replaces
// later readings. Loop only.
class UsageReader {
 public:
  using OnRead = std::function<void(bool changed)>;

  static constexpr std::chrono::seconds kDefaultPatience{2};

  // `on_slow` is called when a read has taken longer than its patience, and goes on.
  UsageReader(
      kube::Client& client, UsageApi& api, UsageList list, UsageSnapshot& snapshot, OnRead on_read,
      std::function<void()> on_slow = [] {});

  // Reads early, but at least two seconds after the last read that changed the snapshot.
  void Refresh();

  [[nodiscard]] Duration patience() const { return patience_; }
  void set_patience(Duration patience) { patience_ = patience; }

  // It fails once reads have been failing for a whole period, or if none has succeeded.
  Loadable<Usage, MetricError> Get(std::string_view ns) const;

  [[nodiscard]] bool has_read() const { return has_read_; }
  [[nodiscard]] bool stale() const;
  // Of the read under way once it has run out of patience, and otherwise of the last.
  [[nodiscard]] bool slow() const {
    return (reading() ? std::max(took_, Elapsed()) : took_) >= patience_;
  }
  [[nodiscard]] Duration took() const { return took_; }
  [[nodiscard]] bool failing() const { return error_.has_value(); }
  // The server was reached, and failed on something in the list.
  [[nodiscard]] bool failing_inside() const {
    return failing() && error_code_ == kube::kServerError;
  }
  [[nodiscard]] bool reading() const { return call_ != nullptr; }
  // At the version of the latest read.
  [[nodiscard]] const kube::Resource& resource() const { return resource_; }
  // When the read behind the snapshot began.
  [[nodiscard]] Instant read_at() const { return read_at_; }

 private:
  [[nodiscard]] Duration Elapsed() const { return sent_at_ ? loop_.now() - *sent_at_ : Duration{}; }
  void Read();
  void OnApiChange();
  void AddItem(JsonView item);
  void OnReply(const kube::Reply& reply);
  // Returns whether any reading changed, or nothing if the read is an earlier scrape.
  std::optional<bool> Merge(UsageSnapshot tables);
  void Fail(const kube::ApiError& error);

  kube::Client& client_;
  EventLoop& loop_ = client_.loop();
  UsageApi& api_;
  UsageList list_;
  kube::Resource resource_{kUsageGroup, "", list_.plural};
  OnRead on_read_;
  UsageSnapshot& snapshot_;
  UsageSnapshot incoming_;
  UsageSnapshot::value_type* filling_ = nullptr;
  std::optional<kube::ListReader> reader_;
  std::optional<MetricError> error_;
  int error_code_ = 0;
  Instant began_at_;
  std::optional<Instant> sent_at_;  // When that read left our queue.
  std::optional<Instant> outdated_since_;
  Instant read_at_ = loop_.now();
  Instant changed_at_;
  Instant failing_since_;
  Duration took_{};        // By the last read, from when it was sent.
  Duration usual_wait_{};  // By the last that succeeded, with its time in the queue.
  Duration patience_ = kDefaultPatience;
  bool has_read_ = false;
  bool tried_another_version_ = false;
  Backoff backoff_;
  kube::Call call_;
  Timer timer_{loop_, [this] { Read(); }};
  Timer slow_timer_;
  Subscription api_changes_ = api_.changes().Subscribe([this] { OnApiChange(); });
};

}  // namespace ballast::metrics
