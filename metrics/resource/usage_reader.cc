#include "metrics/resource/usage_reader.h"

#include <glog/logging.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "metrics/http_query.h"
#include "metrics/timeout.h"

namespace ballast::metrics {
namespace {

constexpr std::chrono::seconds kMinGapBetweenChanges{2};

}  // namespace

UsageReader::UsageReader(kube::Client& client, UsageApi& api, UsageList list,
                         UsageSnapshot& snapshot, OnRead on_read, std::function<void()> on_slow)
    : client_(client),
      api_(api),
      list_(std::move(list)),
      on_read_(std::move(on_read)),
      snapshot_(snapshot),
      slow_timer_(loop_, std::move(on_slow)) {
  Read();
}

void UsageReader::Refresh() {
  if (!reading() && !error_) timer_.FireBy(changed_at_ + kMinGapBetweenChanges);
}

Loadable<Usage, MetricError> UsageReader::Get(std::string_view ns) const {
  static const UsageTable empty;
  if (error_ && (!has_read_ || loop_.now() - failing_since_ >= list_.period)) {
    const bool queued =
        reading() && sent_at_.value_or(loop_.now()) - began_at_ > kMaxWaitAfterFailure;
    return queued ? QueuedError() : *error_;
  }
  if (!has_read_) return Pending{};
  const UsageTable* table = FindIn(snapshot_, ns);
  return Usage{table != nullptr ? table : &empty, stale()};
}

bool UsageReader::stale() const {
  const Instant now = loop_.now();
  return failing() || (reading() && IsLate(now - began_at_, usual_wait_)) ||
         (outdated_since_ && now - *outdated_since_ >= list_.period);
}

void UsageReader::Read() {
  const std::optional<std::string> version = api_.Version();
  if (!version) return timer_.FireAfter(list_.period);
  resource_.version = *version;
  began_at_ = loop_.now();
  sent_at_.reset();
  // A pod whose item cannot be read has no sample.
  reader_.emplace([this](JsonView item, const Error* unreadable) {
    if (unreadable == nullptr) AddItem(item);
  });
  kube::Request request{.lane = kube::Lane::kUsage,
                        .resource = resource_.Name(),
                        .path = resource_.Path(list_.scope),
                        // The list of a large cluster takes a while to arrive once it has begun.
                        .timeout = std::max<Duration>(2 * list_.timeout, std::chrono::minutes{1}),
                        .idle_timeout = list_.timeout,
                        .on_sent =
                            [this] {
                              sent_at_ = loop_.now();
                              slow_timer_.FireAfter(patience_);
                            },
                        .on_data = [this](std::string_view bytes) { return reader_->Feed(bytes); }};
  http::AddParameter(request.path, "labelSelector", list_.selector);
  call_ = client_.Send(std::move(request), [this](const kube::Reply& reply) { OnReply(reply); });
}

void UsageReader::OnApiChange() {
  if (!reading() && api_.Version() != resource_.version) timer_.FireBy({});
}

void UsageReader::AddItem(JsonView item) {
  const std::string_view ns = item["metadata"]["namespace"].Text();
  // Items normally come grouped by namespace.
  if (filling_ == nullptr || filling_->first != ns)
    filling_ = &*incoming_.try_emplace(std::string(ns)).first;
  filling_->second.Add(item);
}

void UsageReader::OnReply(const kube::Reply& reply) {
  call_.reset();
  slow_timer_.Cancel();
  took_ = Elapsed();
  filling_ = nullptr;
  UsageSnapshot tables = std::exchange(incoming_, {});
  const bool was_second_try = std::exchange(tried_another_version_, false);
  if (!reply) {
    tried_another_version_ = api_.NoteFailure(resource_.version, reply.error()) && !was_second_try;
    return tried_another_version_ ? Read() : Fail(reply.error());
  }
  if (const auto whole = reader_->Finish(); !whole) return Fail({.message = whole.error().message});
  const std::optional<bool> changed = Merge(std::move(tables));
  LOG_IF(INFO, failing()) << resource_.Name() << " can be read again";
  error_.reset();
  has_read_ = true;
  usual_wait_ = loop_.now() - began_at_;
  if (!changed) {
    // Another server behind the same Service may do better.
    outdated_since_ = outdated_since_.value_or(began_at_);
    timer_.FireAfter(std::min(backoff_.Next(loop_), list_.period));
    return on_read_(false);
  }
  outdated_since_.reset();
  backoff_.Reset();
  read_at_ = began_at_;
  if (*changed) changed_at_ = began_at_;
  timer_.FireAt(began_at_ + list_.period);
  on_read_(*changed);
}

std::optional<bool> UsageReader::Merge(UsageSnapshot tables) {
  const Timestamp now = client_.now().wall;
  bool changed = false;
  bool outdated = false;
  for (auto& [ns, table] : tables) {
    if (!list_.scope.empty() && ns != list_.scope) continue;
    const UsageTable* previous = FindIn(snapshot_, ns);
    if (previous != nullptr && previous->read_at > began_at_) continue;
    if (previous != nullptr && table.IsOlderThan(*previous, now)) {
      outdated = true;
      continue;
    }
    changed |= table.Seal(previous, now);
    table.read_at = began_at_;
    snapshot_[ns] = std::move(table);
  }
  if (outdated && !changed) return std::nullopt;
  const auto is_gone = [&](const auto& each) {
    return !tables.contains(each.first) && each.second.read_at <= began_at_;
  };
  if (list_.scope.empty()) {
    std::erase_if(snapshot_, is_gone);
  } else if (const auto own = snapshot_.find(list_.scope);
             own != snapshot_.end() && is_gone(*own)) {
    snapshot_.erase(own);
  }
  return changed;
}

void UsageReader::Fail(const kube::ApiError& error) {
  std::string message = "cannot read " + resource_.Name() + ": " + error.message;
  if (error.code == kube::kNotFound) message += "; is metrics-server installed?";
  LOG_IF(WARNING, !error_ || message != error_->message) << message;
  if (!error_) failing_since_ = sent_at_.value_or(loop_.now());
  error_code_ = error.code;
  error_ = ToMetricError(error.Saying(std::move(message)));
  timer_.FireAfter(std::max(std::min(backoff_.Next(loop_), list_.period),
                            std::min<Duration>(error.retry_after, std::chrono::minutes{1})));
  on_read_(false);
}

}  // namespace ballast::metrics
