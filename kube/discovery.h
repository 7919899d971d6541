#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "api/loadable.h"
#include "api/text_map.h"
#include "kube/client.h"
#include "kube/resource.h"

namespace ballast::kube {

// Finds out how kinds are served. It asks about one group at a time, and only when needed, so a
// broken metrics API cannot get in the way of any other group. Loop only.
//
// A lookup is pending until the first answer; `on_answer` is called for each answer that differs
// from the last. A lookup returns an expired answer, and refreshes it in the background.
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

  // In the most preferred version that has the kind, which may be in any letter case. Its
  // requests use the share of `ns`, since a tenant can name any group.
  Loadable<Kind, ApiError> FindKind(std::string_view group, std::string_view kind,
                                    std::string_view ns = {});

  // The preferred one first.
  Loadable<std::vector<std::string>, ApiError> VersionsOf(std::string_view group,
                                                          std::string_view ns = {});

  // Shortens the TTL of this group's answers to seconds, after a sign that they are out of date.
  void Invalidate(std::string_view group);

 private:
  // The answer for one path: a group's versions, or a version's kinds.
  struct Contents {
    std::vector<std::string> versions;
    std::map<std::string, Kind, std::less<>> kinds;

    bool operator==(const Contents&) const = default;
  };
  struct Document {
    Loadable<Contents, ApiError> contents;
    Instant asked_at;
    bool invalidated = false;
    bool used = false;  // Since the last sweep.
    Call call;
  };

  const Loadable<Contents, ApiError>& Fetch(std::string_view group, std::string_view version,
                                            std::string_view ns);
  void ForgetUnused();
  void OnAnswer(Document& document, const Resource& served, const JsonReply& reply);

  Client& client_;
  std::function<void()> on_answer_;
  TextMap<std::map<std::string, Document, std::less<>>> groups_;  // Then by version, or "".
  Timer sweep_timer_{client_.loop(), [this] { ForgetUnused(); }};
};

}  // namespace ballast::kube
