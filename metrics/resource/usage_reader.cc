#include "metrics/resource/usage_reader.h"

#include <glog/logging.h>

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
  if (!reading() && error_.empty()) timer_.FireBy(changed_at_ + kMinGapBetweenChanges);
}

bool UsageReader::failed() const {
  return !error_.empty() && (!snapshot_ || SteadyNow() - failing_since_ >= period_);
}

void UsageReader::Read() {
  began_at_ = SteadyNow();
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
    changed |= table.Seal(snapshot_ ? kube::FindIn(*snapshot_, ns) : nullptr);
  }
  snapshot_ = std::make_shared<const UsageSnapshot>(std::move(tables));
  LOG_IF(INFO, !error_.empty()) << request_.resource << " can be read again";
  error_.clear();
  backoff_.Reset();
  read_at_ = began_at_;
  if (changed) changed_at_ = began_at_;
  timer_.FireAt(began_at_ + period_);
  on_read_(changed);
}

void UsageReader::Fail(const kube::ApiError& error) {
  std::string message = "cannot read " + request_.resource + ": " + error.message;
  if (error.code == kube::kNotFound) message += "; is metrics-server installed?";
  LOG_IF(WARNING, message != error_) << message;
  if (error_.empty()) failing_since_ = began_at_;
  error_ = std::move(message);
  timer_.FireAfter(std::max(std::min(backoff_.Next(), period_),
                            std::min<Duration>(error.retry_after, std::chrono::minutes{1})));
  on_read_(false);
}

}  // namespace ballast::metrics
