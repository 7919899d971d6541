#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "api/text_map.h"
#include "kube/cache/object_sink.h"
#include "runtime/subscription.h"

namespace ballast::kube {

// Compact records by namespace and `name`, at addresses that are stable until they are removed. A
// relist updates them in place, so it never doubles the memory. Loop only.
template <typename Record>
class Store : public ObjectSink {
 public:
  using Decoder = std::function<Record(JsonView)>;

  explicit Store(Decoder decode) : decode_(std::move(decode)) {}

  // The listener gets a namespace, `before` and `after`. `before` is null for an addition and
  // `after` for a removal. `after` is the stored record; so is `before` in a removal, which is
  // reported just before it happens.
  [[nodiscard]] const auto& changes() const { return changes_; }

  [[nodiscard]] const Record* Find(std::string_view ns, std::string_view name) const {
    const Slot* slot = FindSlot(ns, name);
    return slot == nullptr ? nullptr : &slot->record;
  }

  // `visit(namespace, record)`.
  void ForEach(const auto& visit) const {
    for (const auto& [ns, slots] : namespaces_) {
      for (const Slot& slot : slots) visit(ns, slot.record);
    }
  }

  // `visit(record)`.
  void ForEachIn(std::string_view ns, const auto& visit) const {
    if (const auto* slots = FindIn(namespaces_, ns)) {
      for (const Slot& slot : *slots) visit(slot.record);
    }
  }

  // Stores the reply to one of our own writes, ahead of the watch.
  void Advance(std::string_view ns, Record record) {
    const Slot* slot = FindSlot(ns, record.name);
    if (slot != nullptr && slot->record.uid == record.uid &&
        IsOlderVersion(slot->record.version, record.version)) {
      Replace(ns, *slot, std::move(record));
    }
  }

 private:
  void Put(JsonView object, Source source) override {
    const std::string_view ns = object["metadata"]["namespace"].Text();
    Record record = decode_(object);
    const Slot* slot = FindSlot(ns, record.name);
    if (slot == nullptr) {
      slot = &*namespaces_[std::string(ns)].insert({std::move(record), epoch()}).first;
      return changes_.Notify(ns, nullptr, &slot->record);
    }
    slot->seen = epoch();
    if constexpr (requires { record.version; }) {
      if (source == Source::kWatch && IsOlderVersion(record.version, slot->record.version)) return;
    }
    Replace(ns, *slot, std::move(record));
  }

  void Erase(JsonView object) override {
    const auto entry = namespaces_.find(object["metadata"]["namespace"].Text());
    if (entry == namespaces_.end()) return;
    const auto slot = entry->second.find(object["metadata"]["name"].Text());
    if (slot == entry->second.end()) return;
    changes_.Notify(entry->first, &slot->record, nullptr);
    entry->second.erase(slot);
    if (entry->second.empty()) namespaces_.erase(entry);
  }

  void EraseUnlisted(std::string_view scope, Epoch list) override {
    for (auto& entry : namespaces_) {
      if (!scope.empty() && entry.first != scope) continue;
      std::erase_if(entry.second, [&](const Slot& slot) {
        if (slot.seen < list) changes_.Notify(entry.first, &slot.record, nullptr);
        return slot.seen < list;
      });
    }
    std::erase_if(namespaces_, [](const auto& entry) { return entry.second.empty(); });
  }

  // A set rather than a map, so that the name is stored once. Only the name must not change.
  struct Slot {
    operator std::string_view() const noexcept { return record.name; }

    mutable Record record;
    mutable Epoch seen;
  };
  // noexcept, so that the set does not store a copy of the hash in each slot.
  struct NameHasher {
    using is_transparent = void;
    std::size_t operator()(std::string_view name) const noexcept { return TextHash{}(name); }
  };
  struct SameName {
    using is_transparent = void;
    bool operator()(std::string_view left, std::string_view right) const { return left == right; }
  };

  [[nodiscard]] const Slot* FindSlot(std::string_view ns, std::string_view name) const {
    const auto* slots = FindIn(namespaces_, ns);
    if (slots == nullptr) return nullptr;
    const auto found = slots->find(name);
    return found == slots->end() ? nullptr : &*found;
  }

  void Replace(std::string_view ns, const Slot& slot, Record record) {
    std::swap(slot.record, record);
    changes_.Notify(ns, &record, &slot.record);
  }

  Decoder decode_;
  Signal<std::string_view, const Record*, const Record*> changes_;
  TextMap<std::unordered_set<Slot, NameHasher, SameName>> namespaces_;
};

}  // namespace ballast::kube
