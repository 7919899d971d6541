#include "cluster/scale_client.h"

#include <fmt/core.h>

namespace ballast::controller {

ScaleClient::ScaleClient(ClusterCache& cluster, std::string ns, ObjectRef ref,
                         std::function<void(News)> on_news)
    : cluster_(cluster),
      ns_(std::move(ns)),
      ref_(std::move(ref)),
      built_in_(BuiltInKindOf(ref_.group(), ref_.kind)),
      on_news_(std::move(on_news)),
      subscription_(cluster.ListenToTarget(
          TargetKey(ns_, ref_.group(), ref_.kind, ref_.name),
          [this](bool rebound) { on_news_(rebound ? News::kRebound : News::kChanged); })) {
  if (built_in_) {
    need_ = cluster_.Workloads(*built_in_).demand.Acquire(ns_);
  } else {
    custom_ = std::make_unique<Custom>();
  }
}

ScaleClient::View ScaleClient::NotFound() const {
  return {.error = fmt::format("{} \"{}\" not found", ref_.kind, ref_.name), .missing = true};
}

ScaleClient::View ScaleClient::Get() {
  if (!built_in_) return GetCustom();
  const auto& cache = cluster_.Workloads(*built_in_);
  const kube::CacheState& state = cache.watches.StateOf(ns_);
  if (!state.synced) return {.error = state.error};
  const kube::Scale* scale = cache.store.Find(ns_, ref_.name);
  return scale == nullptr ? NotFound() : View{scale, !state.fresh};
}

ScaleClient::View ScaleClient::GetCustom() {
  const auto found = cluster_.discovery().FindKind(ref_.group(), ref_.kind);
  if (!found) return {};
  if (!*found) return {.error = found->error().message};
  const kube::Discovery::Kind& kind = **found;
  if (!kind.scalable || !kind.namespaced) {
    cluster_.discovery().Invalidate(ref_.group());
    return {.error = kind.resource.Name() +
                     (kind.scalable ? " are not namespaced" : " have no scale subresource")};
  }
  Custom& custom = *custom_;
  if (custom.resource != kind.resource) {
    custom.resource = kind.resource;
    custom.versions = &cluster_.Versions(kind.resource, ref_.kind);
    need_ = custom.versions->demand.Acquire(ns_);
  }
  const kube::CacheState& state = custom.versions->watches.StateOf(ns_);
  if (state.loading() || custom.call) return {};
  bool current = SteadyNow() < std::exchange(custom.usable_until, {});
  if (state.fresh && !current) {
    const kube::ObjectMeta* watched = custom.versions->store.Find(ns_, ref_.name);
    if (watched == nullptr) return NotFound();
    current = custom.fetched && *custom.fetched && (*custom.fetched)->uid == watched->uid &&
              !kube::IsOlderVersion((*custom.fetched)->version, watched->version);
  }
  if (!current) {
    Fetch();
    return {};
  }
  return *custom.fetched ? View{&**custom.fetched} : View{.error = custom.fetched->error().message};
}

kube::Request ScaleClient::ScaleRequest(kube::Lane lane, kube::Method method) const {
  const kube::Resource& resource =
      built_in_ ? cluster_.Workloads(*built_in_).watches.resource() : custom_->resource;
  return {lane, method, resource.Name() + "/scale", resource.Path(ns_, ref_.name) + "/scale"};
}

void ScaleClient::Fetch() {
  custom_->call = cluster_.client().SendForJson(
      ScaleRequest(kube::Lane::kRead, kube::Method::kGet), [this](const kube::JsonReply& reply) {
        custom_->call.reset();
        if (!reply && reply.error().code == kube::kNotFound)
          cluster_.discovery().Invalidate(ref_.group());
        custom_->fetched =
            reply ? Result<kube::Scale>(kube::DecodeScale(*reply)) : Error{reply.error().message};
        custom_->usable_until = SteadyNow() + std::chrono::seconds{2};
        on_news_(News::kRebound);
      });
}

void ScaleClient::Remember(kube::Scale scale) {
  if (built_in_) {
    // The workload's own controller has yet to act on the new count.
    scale.rolling_out = true;
    cluster_.Workloads(*built_in_).store.Advance(ns_, std::move(scale));
  } else {
    custom_->fetched = std::move(scale);
  }
}

void ScaleClient::Write(const kube::Scale& seen, int replicas, OnWritten on_written,
                        OnDoubt on_doubt) {
  write_ = std::make_unique<PendingWrite>([this] { ReadBack(); });
  write_->uid = seen.uid;
  write_->replicas = replicas;
  write_->on_written = std::move(on_written);
  write_->on_doubt = std::move(on_doubt);
  kube::Request request = ScaleRequest(kube::Lane::kScale, kube::Method::kPatch);
  request.body = kube::EncodeScalePatch(seen.version, replicas);
  request.retry_when_told = false;  // By then the decision would be old.
  write_->call = cluster_.client().SendForJson(
      std::move(request), [this](const kube::JsonReply& reply) { OnWriteReply(reply); });
}

void ScaleClient::OnWriteReply(const kube::JsonReply& reply) {
  if (reply) {
    Remember(kube::DecodeScale(*reply));
    return FinishWrite(Written::kYes);
  }
  write_->error = reply.error();
  const int code = reply.error().code;
  // A conflict can be with our own write, which the HTTP library may have sent twice.
  const bool in_doubt = code == 0 ? reply.error().kind != kube::ApiError::Kind::kNotSent
                                  : code == kube::kConflict || code >= kube::kServerError;
  if (!in_doubt) return FinishWrite(reply.error());
  ReadBack();
}

void ScaleClient::ReadBack() {
  write_->call =
      cluster_.client().SendForJson(ScaleRequest(kube::Lane::kScale, kube::Method::kGet),
                                    [this](const kube::JsonReply& reply) { OnReadBack(reply); });
}

void ScaleClient::OnReadBack(const kube::JsonReply& reply) {
  if (!reply && reply.error().code == kube::kNotFound) return FinishWrite(reply.error());
  if (!reply) {
    if (!std::exchange(write_->reported, true)) write_->on_doubt(write_->error);
    return write_->timer.FireAfter(write_->backoff.Next(reply.error().retry_after));
  }
  kube::Scale scale = kube::DecodeScale(*reply);
  const bool holds_our_count = scale.uid == write_->uid && scale.spec_replicas == write_->replicas;
  Remember(std::move(scale));
  if (holds_our_count) return FinishWrite(Written::kYes);
  if (write_->error.code == kube::kConflict) return FinishWrite(Written::kConflict);
  FinishWrite(write_->error);
}

void ScaleClient::FinishWrite(const Result<Written, kube::ApiError>& outcome) {
  const std::unique_ptr<PendingWrite> finished = std::move(write_);
  finished->on_written(outcome);
}

}  // namespace ballast::controller
