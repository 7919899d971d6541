#pragma once

#include "api/pod.h"
#include "cluster/label_index.h"
#include "kube/cache/store.h"

namespace ballast::controller {

// Pods of one namespace with the same labels and owner.
struct PodGroup {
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
    const NamespaceIndex* in = kube::FindIn(namespaces_, ns);
    if (in == nullptr) return;
    const auto consider = [&](const PodGroup& group) {
      if (selector.Matches(group.identity->labels)) visit(group);
    };
    if (!std::ranges::all_of(selector.requirements(), NamesValues)) in->MarkKeys();
    if (const Requirement* term = in->by_label.Narrowest(selector)) {
      ForEachMark(*term, [&](NameHash mark) {
        for (const PodGroup* group : in->by_label.At(mark)) consider(*group);
      });
    } else {
      for (const auto& [identity, group] : in->groups) consider(group);
    }
  }

 private:
  struct NamespaceIndex {
    // Few selectors ask for a key alone, so keys are marked only once one has.
    void MarkKeys() const;
    void Mark(const PodGroup& group) const;

    std::unordered_map<const PodIdentity*, PodGroup> groups;
    mutable LabelIndex<PodGroup> by_label;
    mutable bool marks_keys = false;
  };

  kube::TextMap<NamespaceIndex> namespaces_;
};

}  // namespace ballast::controller
