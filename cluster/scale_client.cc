#include "cluster/scale_client.h"

#include <fmt/format.h>

namespace ballast::cluster {

ScaleClient::ScaleClient(ClusterCache& cluster, std::string_view ns, ObjectRef ref,
                         std::function<void(Change)> on_change)
    : cluster_(cluster),
      ns_(ns),
      ref_(std::move(ref)),
      built_in_(BuiltInKindOf(ref_.group(), ref_.kind)),
      on_change_(std::move(on_change)),
      changes_(cluster.SubscribeToTarget(KeyOf(ns_, ref_), [this](Change change) {
        if (custom_ && change == Change::kReplaced) {
          custom_->fetched = Pending{};
          custom_->usable_until = {};
        }
        on_change_(change);
      })) {
  if (built_in_) {
    acquired_ = cluster_.workloads(*built_in_).Acquire(ns_);
  } else {
    custom_ = std::make_unique<Custom>();
  }
}

ScaleError ScaleClient::NotFound(const kube::ObjectSink& cache) const {
  if (const Error* why = cache.FindSetAside(ns_, ref_.name)) return {why->message};
  return {fmt::format("{} \"{}\" not found", ref_.kind, ref_.name), true};
}

Loadable<ScaleView, ScaleError> ScaleClient::Get() {
  if (!built_in_) return GetCustom();
  const auto& informer = cluster_.workloads(*built_in_);
  const kube::CacheState& state = informer.StateOf(ns_);
  if (state.health.pending()) return Pending{};
  if (!state.synced) return ScaleError{state.health.error().message};
  const kube::Scale* scale = informer.Find(ns_, ref_.name);
  if (scale == nullptr) return NotFound(informer);
  return ScaleView{scale, !state.health};
}

Loadable<ScaleView, ScaleError> ScaleClient::GetCustom() {
  const auto kind = cluster_.discovery().FindKind(ref_.group(), ref_.kind, ns_);
  if (kind.pending()) return Pending{};
  if (kind.failed()) return ScaleError{kind.error().message};
  if (!kind->scalable || !kind->namespaced) {
    cluster_.discovery().Invalidate(ref_.group());
    return ScaleError{kind->resource.Name() +
                      (kind->scalable ? " are not namespaced" : " have no scale subresource")};
  }
  Custom& custom = *custom_;
  if (custom.resource != kind->resource) {
    custom.resource = kind->resource;
    custom.metadata = &cluster_.MetadataOf(kind->resource, ref_.kind);
    acquired_ = custom.metadata->Acquire(ns_);
  }
  const Loadable<Ok>& health = custom.metadata->StateOf(ns_).health;
  if (health.pending() || custom.call) return Pending{};

  bool current = cluster_.loop().now() < std::exchange(custom.usable_until, {});
  if (health && !current) {
    const kube::ObjectMeta* watched = custom.metadata->Find(ns_, ref_.name);
    if (watched == nullptr) return NotFound(*custom.metadata);
    current = custom.fetched && custom.fetched->uid == watched->uid &&
              !kube::IsOlderVersion(custom.fetched->version, watched->version);
  }
  if (!current) {
    Fetch();
    return Pending{};
  }
  if (custom.fetched.failed()) return ScaleError{custom.fetched.error().message};
  return ScaleView{&*custom.fetched};
}

kube::Request ScaleClient::NewRequest(kube::Lane lane, kube::Method method) const {
  const kube::Resource& resource =
      built_in_ ? cluster_.workloads(*built_in_).resource() : custom_->resource;
  return {lane, method, resource.Name() + "/scale", resource.Path(ns_, ref_.name) + "/scale"};
}

void ScaleClient::Fetch() {
  custom_->call = cluster_.client().SendForJson(
      NewRequest(kube::Lane::kRead, kube::Method::kGet), [this](const kube::JsonReply& reply) {
        custom_->call.reset();
        if (!reply && reply.error().code == kube::kNotFound)
          cluster_.discovery().Invalidate(ref_.group());
        custom_->fetched =
            reply ? Loadable<kube::Scale>(kube::DecodeScale(*reply)) : Error{reply.error().message};
        custom_->usable_until = cluster_.loop().now() + std::chrono::seconds{2};
        on_change_(Change::kReplaced);
      });
}

void ScaleClient::NoteWrite(kube::Scale scale) {
  if (built_in_) {
    scale.rolling_out = true;  // The workload's own controller has yet to act on the new count.
    cluster_.NoteWrite(ns_, *built_in_, std::move(scale));
  } else {
    custom_->fetched = std::move(scale);
  }
}

}  // namespace ballast::cluster
