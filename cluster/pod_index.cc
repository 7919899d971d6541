#include "cluster/pod_index.h"

namespace ballast::cluster {

void PodIndex::NamespaceIndex::Index(const PodSet& group) const {
  for (const auto& [key, value] : group.identity->labels.entries()) {
    by_label.Insert(HashLabel(key, value), &group);
    if (indexes_keys) by_label.Insert(HashName(key), &group);
  }
}

void PodIndex::NamespaceIndex::IndexKeys() const {
  if (std::exchange(indexes_keys, true)) return;
  for (const auto& [identity, group] : groups) Index(group);
}

void PodIndex::Update(std::string_view ns, const Pod* before, const Pod* after) {
  if (before != nullptr && after != nullptr && before->identity == after->identity) return;
  const Pod* stored = after != nullptr ? after : before;
  const auto entry = namespaces_.try_emplace(std::string(ns)).first;
  NamespaceIndex& in = entry->second;
  if (before != nullptr) {
    PodSet& group = in.groups.at(before->identity.get());
    std::erase(group.pods, stored);
    if (group.pods.empty()) {
      ForEachIndexKey(group.identity->labels,
                      [&](NameHash index_key) { in.by_label.Erase(index_key, &group); });
      in.groups.erase(before->identity.get());
    }
  }
  if (after != nullptr) {
    PodSet& group = in.groups[after->identity.get()];
    if (group.pods.empty()) {
      group.identity = after->identity.get();
      in.Index(group);
    }
    group.pods.push_back(stored);
  }
  if (in.groups.empty()) namespaces_.erase(entry);
}

}  // namespace ballast::cluster
