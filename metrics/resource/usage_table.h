#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "api/labels.h"
#include "api/reading.h"
#include "encoding/json_view.h"

namespace ballast::metrics {

// One read of the resource metrics of a namespace's pods, or of the nodes. Immutable once sealed.
class UsageTable {
 public:
  // From a PodMetrics or a NodeMetrics.
  void Add(JsonView item);

  // Whether this is an earlier scrape than `previous`, as from a server that is stuck: some of it
  // is older, and none is newer.
  [[nodiscard]] bool IsOlderThan(const UsageTable& previous, Timestamp now) const;

  // Takes from `previous` each item that is later there. Keeps its id unless
  // IsNewerThan(*previous), so a pod that has only left the list does not change it. Returns
  // whether the id changed.
  bool Seal(const UsageTable* previous, Timestamp now);

  // The sum over the listed containers, or the one named. Nothing if any of them lacks the
  // resource; negative if any of them is.
  [[nodiscard]] std::optional<Sample> SampleOf(NameHash name, NameHash resource,
                                               std::optional<NameHash> container = {}) const;

  // Whether the pod's item lists that container.
  [[nodiscard]] bool Lists(NameHash name, NameHash container) const;
  // Whether any item here is later than its match in `previous`, or as late and different.
  [[nodiscard]] bool IsNewerThan(const UsageTable& previous) const;

  [[nodiscard]] ReadingId id() const { return id_; }

  // The item with the latest timestamp, which is the likeliest to change at the next scrape.
  [[nodiscard]] const std::string& latest_name() const { return latest_name_; }
  [[nodiscard]] Timestamp latest_at() const { return latest_at_; }

  Instant read_at;  // When the read that brought it began.

 private:
  static constexpr Timestamp kNoTimestamp = Timestamp::min();

  // Names only have to differ from the few others of one pod, so half of their hashes will do.
  enum class ShortHash : std::uint32_t {};
  static ShortHash Shorten(NameHash name) {
    return static_cast<ShortHash>(static_cast<std::uint32_t>(name));
  }

  struct Key {
    ShortHash container;
    ShortHash resource;

    auto operator<=>(const Key&) const = default;
  };
  using Amounts = std::vector<std::pair<Key, Milli>>;
  struct Item {
    NameHash name;
    Timestamp at;
    std::chrono::duration<std::int32_t, std::milli> window;
    std::uint32_t first_key;
    std::uint32_t first_value;
    std::uint16_t amounts;
    std::uint16_t containers;
  };

  static void AddContainer(Amounts& amounts, NameHash container, JsonView usage);
  void Store(Item& item, const Amounts& amounts);
  void KeepLaterItems(const UsageTable& previous, Timestamp now);
  [[nodiscard]] const Item* Find(NameHash name) const;
  [[nodiscard]] std::span<const Key> KeysOf(const Item& item) const {
    return std::span(keys_).subspan(item.first_key, item.amounts);
  }
  [[nodiscard]] std::span<const Milli> ValuesOf(const Item& item) const {
    return std::span(values_).subspan(item.first_value, item.amounts);
  }

  std::vector<Item> items_;  // Sorted by name once sealed.
  std::vector<Key> keys_;    // The pods of a workload are listed together, and share theirs.
  std::vector<Milli> values_;
  ReadingId id_{};
  std::string latest_name_;
  Timestamp latest_at_ = kNoTimestamp;
};

// Never returns the same id twice. Loop only.
[[nodiscard]] ReadingId NewReadingId();

}  // namespace ballast::metrics
