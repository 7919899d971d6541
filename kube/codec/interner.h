#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "api/text_map.h"

namespace ballast::kube {

// Shares one immutable T among all users of the same key, and frees it with the last. Loop only.
template <typename T>
class Interner {
 public:
  // `make()` returns the T, and is called only for a new key.
  std::shared_ptr<const T> Intern(std::string_view key, const auto& make) {
    if (const auto* known = FindIn(*table_, key)) return known->lock();
    auto& entry = *table_->try_emplace(std::string(key)).first;
    std::shared_ptr<const T> value(new T(make()), [table = table_, &entry](const T* last) {
      table->erase(table->find(entry.first));
      delete last;
    });
    entry.second = value;
    return value;
  }

 private:
  using Table = TextMap<std::weak_ptr<const T>>;
  std::shared_ptr<Table> table_ = std::make_shared<Table>();
};

}  // namespace ballast::kube
