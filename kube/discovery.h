#pragma once

#include "http/url.h"
#include "kube/cache/store.h"
#include "kube/client.h"

namespace ballast::kube {

// Finds out how kinds are served. It asks about one group at a time, and only when needed, so a
// broken metrics API cannot get in the way of any other group. Loop only.
//
// A lookup returns nothing while the first answer is awaited; `on_answer` follows each answer that
// differs from the last. Lookups of old answers renew them in the background.
class Discovery {
 public:
  struct Kind {
    Resource resource;
    bool namespaced = false;
    bool scalable = false;

    bool operator==(const Kind&) const = default;
  };

  Discovery(Client& client, std::function<void()> on_answer)
      : client_(client), on_answer_(std::move(on_answer)) {}

  // In the most preferred version that has the kind.
  std::optional<Result<Kind>> FindKind(std::string_view group, std::string_view kind);

  // The preferred one first.
  std::optional<Result<std::vector<std::string>>> VersionsOf(std::string_view group);

  // The server has contradicted what we knew of this group.
  void Invalidate(std::string_view group);

 private:
  // The answer for one path: a group's versions, or a version's kinds.
  struct Document {
    std::optional<std::string> error;  // Nothing until answered; then empty on success.
    std::vector<std::string> versions;
    std::map<std::string, Kind, std::less<>> kinds;
    Instant asked_at;
    bool invalidated = false;
    Call call;
  };

  const Document& Fetch(std::string_view group, std::string_view version);
  void OnAnswer(Document& document, const Resource& served, const JsonReply& reply);

  Client& client_;
  std::function<void()> on_answer_;
  TextMap<std::map<std::string, Document, std::less<>>> groups_;  // Then by version, or "".
};

}  // namespace ballast::kube
