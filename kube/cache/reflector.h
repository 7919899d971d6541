#pragma once

#include <optional>

#include "http/url.h"
#include "kube/cache/list_reader.h"
#include "kube/cache/store.h"
#include "kube/client.h"

namespace ballast::kube {

struct WatchSpec {
  Resource resource;
  bool metadata_only = false;
  bool may_be_absent = false;  // A kind that is not installed is an empty cache, not an error.
  bool list_only = false;      // For a command that looks once.
  std::string label_selector;
  std::string field_selector;
};

// How far a cache can be trusted.
struct CacheState {
  bool synced = false;  // It has held one whole list.
  bool fresh = false;   // It is following changes now.
  std::string error;    // Why not, once that is known.
  Instant heard_at;     // When the server last showed that it was current.

  [[nodiscard]] bool loading() const { return !synced && error.empty(); }
};

// Keeps a sink equal to the server's objects of one kind in one scope, by paged lists and short
// watches, for as long as it lives. Loop only.
class Reflector {
 public:
  // An empty `scope` is all namespaces. `on_state` follows each change of `synced`, `fresh` or
  // `error`, and must not destroy the reflector.
  Reflector(Client& client, WatchSpec spec, std::string scope, ObjectSink& sink,
            std::function<void()> on_state);

  [[nodiscard]] const CacheState& state() const { return state_; }

 private:
  void Resume();
  void ListPage(std::string_view continuation);
  void OnPage(const Reply& reply);
  void Watch();
  Result<Ok> OnEvent(std::string_view line);
  void OnWatchEnd(const Reply& reply);
  void Fail(std::string_view verb, const ApiError& error);
  void SetState(bool synced, bool fresh, std::string error);
  [[nodiscard]] Request NewRequest(Lane lane, std::string_view metadata_kind) const;

  Client& client_;
  WatchSpec spec_;
  std::string scope_;
  ObjectSink& sink_;
  std::function<void()> on_state_;
  CacheState state_;
  std::string version_;  // To watch from; empty if a list is needed.
  ObjectSink::Epoch epoch_{};
  std::optional<ListReader> page_;
  std::optional<LineSplitter> events_;
  Instant watch_began_;
  Backoff backoff_;
  Call call_;
  Timer retry_timer_{[this] { Resume(); }};
  Timer caught_up_timer_;
};

}  // namespace ballast::kube
