#pragma once

#include <set>
#include <unordered_map>

#include "api/selector.h"

namespace ballast::cluster {

// `visit(index_key)` for each label, and for each label key alone. A selector term that needs a
// label to be present can match only labels that share an index key with it.
void ForEachIndexKey(const Labels& labels, const auto& visit) {
  for (const auto& [key, value] : labels.entries()) {
    visit(HashLabel(key, value));
    visit(HashName(key));
  }
}

[[nodiscard]] inline bool NamesValues(const Requirement& term) {
  return term.op == Requirement::Operator::kEquals || term.op == Requirement::Operator::kIn;
}

void ForEachIndexKey(const Requirement& term, const auto& visit) {
  if (!NamesValues(term)) return visit(HashName(term.key));
  for (const std::string& value : term.values) visit(HashLabel(term.key, value));
}

// Items by index key: pods by their labels, or selectors by one of their terms.
template <typename T>
class LabelIndex {
 public:
  void Insert(NameHash index_key, const T* item) { buckets_[index_key].insert(item); }

  void Erase(NameHash index_key, const T* item) {
    const auto bucket = buckets_.find(index_key);
    if (bucket == buckets_.end()) return;
    bucket->second.erase(item);
    if (bucket->second.empty()) buckets_.erase(bucket);
  }

  [[nodiscard]] const std::set<const T*>& At(NameHash index_key) const {
    static const std::set<const T*> none;
    const auto bucket = buckets_.find(index_key);
    return bucket == buckets_.end() ? none : bucket->second;
  }

  // Of the terms that need a label to be present, the one with the fewest items. Null if none does.
  [[nodiscard]] const Requirement* Narrowest(const Selector& selector) const {
    using Operator = Requirement::Operator;
    const Requirement* narrowest = nullptr;
    std::size_t fewest = 0;
    for (const Requirement& term : selector.requirements()) {
      if (term.op == Operator::kNotEquals || term.op == Operator::kNotIn ||
          term.op == Operator::kDoesNotExist) {
        continue;
      }
      if (selector.requirements().size() == 1) return &term;
      std::size_t count = 0;
      ForEachIndexKey(term, [&](NameHash index_key) { count += At(index_key).size(); });
      if (narrowest == nullptr || count < fewest)
        std::tie(narrowest, fewest) = std::pair(&term, count);
    }
    return narrowest;
  }

  [[nodiscard]] bool empty() const { return buckets_.empty(); }

 private:
  std::unordered_map<NameHash, std::set<const T*>> buckets_;
};

}  // namespace ballast::cluster
