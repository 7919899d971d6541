#pragma once

#include "api/pod.h"
#include "api/text_map.h"
#include "cluster/label_index.h"

namespace ballast::cluster {

// Pods of one namespace with the same labels and owner.
struct PodSet {
  const PodIdentity* identity = nullptr;
  std::vector<const Pod*> pods;
};

// Finds pods by selector, at a cost that follows the matches and not the size of the namespace.
class PodIndex {
 public:
  // Takes a Store's notifications.
  void Update(std::string_view ns, const Pod* before, const Pod* after);

  // `visit(group)` for each group that matches.
  void Select(std::string_view ns, const Selector& selector, const auto& visit) const {
    const NamespaceIndex* in = FindIn(namespaces_, ns);
    if (in == nullptr) return;
    const auto consider = [&](const PodSet& group) {
      if (selector.Matches(group.identity->labels)) visit(group);
    };
    if (!std::ranges::all_of(selector.requirements(), NamesValues)) in->IndexKeys();
    if (const Requirement* term = in->by_label.Narrowest(selector)) {
      ForEachIndexKey(*term, [&](NameHash index_key) {
        for (const PodSet* group : in->by_label.At(index_key)) consider(*group);
      });
    } else {
      for (const auto& [identity, group] : in->groups) consider(group);
    }
  }

 private:
  struct NamespaceIndex {
    // Few selectors ask for a key alone, so keys are indexed only once one has.
    void IndexKeys() const;
    void Index(const PodSet& group) const;

    std::unordered_map<const PodIdentity*, PodSet> groups;
    mutable LabelIndex<PodSet> by_label;
    mutable bool indexes_keys = false;
  };

  TextMap<NamespaceIndex> namespaces_;
};

}  // namespace ballast::cluster
