#include "cluster/pod_index.h"

namespace ballast::controller {

void PodIndex::NamespaceIndex::Mark(const PodGroup& group) const {
  for (const auto& [key, value] : group.identity->labels.entries()) {
    by_label.Insert(HashLabel(key, value), &group);
    if (marks_keys) by_label.Insert(HashName(key), &group);
  }
}

void PodIndex::NamespaceIndex::MarkKeys() const {
  if (std::exchange(marks_keys, true)) return;
  for (const auto& [identity, group] : groups) Mark(group);
}

void PodIndex::Update(std::string_view ns, const Pod* before, const Pod* after) {
  if (before != nullptr && after != nullptr && before->identity == after->identity) return;
  const Pod* stored = after != nullptr ? after : before;
  const auto entry = namespaces_.try_emplace(std::string(ns)).first;
  NamespaceIndex& in = entry->second;
  if (before != nullptr) {
    PodGroup& group = in.groups.at(before->identity.get());
    std::erase(group.pods, stored);
    if (group.pods.empty()) {
      ForEachMark(group.identity->labels, [&](NameHash mark) { in.by_label.Erase(mark, &group); });
      in.groups.erase(before->identity.get());
    }
  }
  if (after != nullptr) {
    PodGroup& group = in.groups[after->identity.get()];
    if (group.pods.empty()) {
      group.identity = after->identity.get();
      in.Mark(group);
    }
    group.pods.push_back(stored);
  }
  if (in.groups.empty()) namespaces_.erase(entry);
}

}  // namespace ballast::controller
