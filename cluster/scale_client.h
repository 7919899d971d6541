#pragma once

#include "api/autoscaler.h"
#include "cluster/cluster_cache.h"

namespace ballast::controller {

// One object with a scale subresource. A built-in kind is read from its watch cache. Any other is
// read through /scale: when a watch of its metadata shows a new version, or for every look if it
// cannot be watched. Loop only.
class ScaleClient {
 public:
  struct View {
    const kube::Scale* scale = nullptr;  // Valid until the loop's next turn.
    bool stale = false;
    std::string error;  // With neither this nor a scale, the answer is on its way.
    bool missing = false;
  };

  enum class News : std::uint8_t {
    kChanged,  // The object has a new version.
    kRebound,  // It came, went or changed its selector, or an awaited answer has come.
  };

  enum class Written : std::uint8_t { kYes, kConflict };
  using OnWritten = std::function<void(const Result<Written, kube::ApiError>&)>;
  using OnDoubt = std::function<void(const kube::ApiError&)>;

  ScaleClient(ClusterCache& cluster, std::string ns, ObjectRef ref,
              std::function<void(News)> on_news);

  View Get();

  // Sets the count, if the target is still as `seen`. Whenever the outcome is in doubt it reads the
  // scale, for as long as that takes: so an error means that the count was not written. If that
  // read fails, `on_doubt` gets the write's error meanwhile.
  void Write(const kube::Scale& seen, int replicas, OnWritten on_written, OnDoubt on_doubt);

  [[nodiscard]] ClusterCache& cluster() const { return cluster_; }
  [[nodiscard]] const ObjectRef& ref() const { return ref_; }
  [[nodiscard]] std::optional<BuiltInKind> built_in() const { return built_in_; }

 private:
  View GetCustom();
  void Fetch();
  void OnWriteReply(const kube::JsonReply& reply);
  void ReadBack();
  void OnReadBack(const kube::JsonReply& reply);
  void FinishWrite(const Result<Written, kube::ApiError>& outcome);
  void Remember(kube::Scale scale);
  [[nodiscard]] kube::Request ScaleRequest(kube::Lane lane, kube::Method method) const;
  [[nodiscard]] View NotFound() const;

  // What only a custom kind needs.
  struct Custom {
    kube::Resource resource;
    DemandedCache<kube::ObjectMeta>* versions = nullptr;
    std::optional<Result<kube::Scale>> fetched;
    Instant usable_until;  // Of a fetch that no look has used yet.
    kube::Call call;
  };
  struct PendingWrite {
    explicit PendingWrite(std::function<void()> retry) : timer(std::move(retry)) {}

    std::string uid;
    int replicas = 0;
    OnWritten on_written;
    OnDoubt on_doubt;
    bool reported = false;
    kube::ApiError error;
    Backoff backoff;
    kube::Call call;
    Timer timer;
  };

  ClusterCache& cluster_;
  std::string ns_;
  ObjectRef ref_;
  std::optional<BuiltInKind> built_in_;
  std::function<void(News)> on_news_;
  std::unique_ptr<Custom> custom_;
  std::unique_ptr<PendingWrite> write_;
  Subscription need_;
  Subscription subscription_;
};

}  // namespace ballast::controller
