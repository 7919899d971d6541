#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "api/loadable.h"
#include "kube/cache/list_reader.h"
#include "kube/cache/store.h"
#include "kube/client.h"
#include "kube/resource.h"
#include "runtime/backoff.h"

namespace ballast::kube {

struct WatchSpec {
  Resource resource;
  bool metadata_only = false;
  bool may_be_absent = false;  // A kind that is not installed is an empty cache, not an error.
  std::string label_selector;
  bool may_be_forbidden = false;  // We can do without it, so a refusal is retried rarely.
};

struct CacheState {
  Loadable<Ok> health;  // Pending until the first list has ended; ready while it follows changes.
  bool synced = false;  // It has held one whole list, and so can be read even if it is stale.
  Instant heard_at;     // When the server last confirmed that the cache is current.
  bool forbidden = false;  // The latest failure was for lack of a right.

  [[nodiscard]] Loadable<Ok> readable() const { return synced ? Ok{} : health; }
};

// Keeps a sink equal to the server's objects of one kind in one scope, by paged lists and short
// watches, for as long as it lives. Loop only.
class Reflector {
 public:
  enum class Mode : std::uint8_t {
    kListAndWatch,
    kListOnce,  // For a command, whose user may lack the right to watch.
  };

  // An empty `scope` is all namespaces. `on_state` is called on each change of health, and
  // must not destroy the reflector.
  Reflector(Client& client, Mode mode, WatchSpec spec, std::string scope, ObjectSink& sink,
            std::function<void()> on_state);

  [[nodiscard]] const CacheState& state() const { return state_; }

 private:
  void Resume();
  void ListPage();
  void FailPage(const ApiError& error);
  void OnPage(const Reply& reply);
  void Watch();
  Result<Ok> OnEvent(JsonView event, const Error* unreadable);
  void Upsert(JsonView object, ObjectSink::Source source, const Error* unreadable);
  void OnCaughtUp();
  void CheckVersion();
  void OnWatchEnd(const Reply& reply);
  void Fail(std::string_view verb, const ApiError& error);
  void SetHealth(Loadable<Ok> health);
  [[nodiscard]] Request NewRequest(Lane lane, std::string_view metadata_kind) const;

  Client& client_;
  EventLoop& loop_ = client_.loop();
  Mode mode_;
  WatchSpec spec_;
  std::string scope_;
  ObjectSink& sink_;
  std::function<void()> on_state_;
  CacheState state_;
  std::string version_;  // The resourceVersion to watch from; empty if a list is needed.
  // When the server last showed that it has reached that version. Unset since a watch failed.
  std::optional<Instant> version_confirmed_at_;
  std::string continuation_;  // Of the page to read next; empty for the first.
  int page_size_;
  bool watch_opened_ = false;
  ObjectSink::Epoch epoch_{};
  std::optional<ListReader> page_;
  std::optional<LineSplitter> events_;
  Instant watch_began_;
  Backoff backoff_;
  Call call_;
  Call version_check_;
  Timer retry_timer_{loop_, [this] { Resume(); }};
  Timer caught_up_timer_{loop_, [this] { OnCaughtUp(); }};
};

}  // namespace ballast::kube
