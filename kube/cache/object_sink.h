#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "api/text_map.h"
#include "encoding/json_view.h"

namespace ballast::kube {

// The resourceVersions of one resource are integers of any length.
[[nodiscard]] inline bool IsOlderVersion(std::string_view version, std::string_view other) {
  return std::pair(version.size(), version) < std::pair(other.size(), other);
}

// What a reflector fills: the part of a Store that does not depend on its records. Loop only.
class ObjectSink {
 public:
  // Counts lists. An object that was last seen before a list began, and is not in it, is gone.
  enum class Epoch : std::uint32_t {};
  enum class Source { kList, kWatch };

  virtual ~ObjectSink() = default;

  Epoch BeginList();
  void Upsert(JsonView object, Source source);
  // Keeps the name of an object that cannot be read, in place of any record of it.
  void SetAside(JsonView outline, Source source, Error why);
  void Remove(JsonView object);
  // An empty `scope` is all namespaces.
  void RemoveUnlisted(std::string_view scope, Epoch list);

  // While two reflectors fill it, neither undoes a change that the other has brought.
  void SetOverlapping(bool overlapping);

  // Why that object is set aside, or with no name, why any in the namespace is. Otherwise null.
  [[nodiscard]] const Error* FindSetAside(std::string_view ns, std::string_view name = {}) const;
  [[nodiscard]] std::size_t set_aside_count() const { return set_aside_.size(); }

 protected:
  [[nodiscard]] Epoch epoch() const { return epoch_; }

 private:
  using Key = std::pair<std::string, std::string>;  // The namespace and the name.
  struct Unreadable {
    Error why;
    Epoch seen;
  };

  virtual void Put(JsonView object, Source source) = 0;
  virtual void Erase(JsonView object) = 0;
  virtual void EraseUnlisted(std::string_view scope, Epoch list) = 0;

  // False if the other reflector is ahead of this change.
  bool Accept(JsonView object, Source source);

  Epoch epoch_{};
  std::map<Key, Unreadable> set_aside_;
  std::optional<std::map<Key, std::string>> watched_versions_;  // Only while overlapping.
};

}  // namespace ballast::kube
