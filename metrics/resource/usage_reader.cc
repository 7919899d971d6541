#include "metrics/resource/usage_reader.h"

#include <glog/logging.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "metrics/http_query.h"

namespace ballast::metrics {
namespace {

constexpr std::chrono::seconds kMinGapBetweenChanges{2};

}  // namespace

kube::Resource ResourceMetrics(std::string plural) {
  return {"metrics.k8s.io", "v1beta1", std::move(plural)};
}

UsageReader::UsageReader(kube::Client& client, kube::Request request, Duration period,
                         OnRead on_read)
    : client_(client), request_(std::move(request)), period_(period), on_read_(std::move(on_read)) {
  request_.lane = kube::Lane::kUsage;
  request_.timeout = std::chrono::minutes{1};
  request_.on_data = [this](std::string_view bytes) { return reader_->Feed(bytes); };
  Read();
}

void UsageReader::Refresh() {
  if (!reading() && !error_) timer_.FireBy(changed_at_ + kMinGapBetweenChanges);
}

Loadable<Usage, MetricError> UsageReader::Get(std::string_view ns) const {
  static const UsageTable empty;
  if (error_ && (!snapshot_ || loop_.now() - failing_since_ >= period_)) return *error_;
  if (!snapshot_) return Pending{};
  const UsageTable* table = FindIn(*snapshot_, ns);
  return Usage{table != nullptr ? table : &empty, failing()};
}

void UsageReader::Read() {
  began_at_ = loop_.now();
  reader_.emplace([this](JsonView item) { AddItem(item); });
  call_ = client_.Send(request_, [this](const kube::Reply& reply) { OnReply(reply); });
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
  filling_ = nullptr;
  UsageSnapshot tables = std::exchange(incoming_, {});
  if (!reply) return Fail(reply.error());
  if (const auto whole = reader_->Finish(); !whole) return Fail({.message = whole.error().message});
  bool changed = false;
  for (auto& [ns, table] : tables) {
    changed |= table.Seal(snapshot_ ? FindIn(*snapshot_, ns) : nullptr);
  }
  snapshot_ = std::move(tables);
  LOG_IF(INFO, failing()) << request_.resource << " can be read again";
  error_.reset();
  backoff_.Reset();
  read_at_ = began_at_;
  if (changed) changed_at_ = began_at_;
  timer_.FireAt(began_at_ + period_);
  on_read_(changed);
}

void UsageReader::Fail(const kube::ApiError& error) {
  std::string message = "cannot read " + request_.resource + ": " + error.message;
  if (error.code == kube::kNotFound) message += "; is metrics-server installed?";
  LOG_IF(WARNING, !error_ || message != error_->message) << message;
  if (!error_) failing_since_ = began_at_;
  error_ = ToMetricError(error.Saying(std::move(message)));
  timer_.FireAfter(std::max(std::min(backoff_.Next(loop_), period_),
                            std::min<Duration>(error.retry_after, std::chrono::minutes{1})));
  on_read_(false);
}

}  // namespace ballast::metrics
