#include "metrics/resource/usage_table.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <limits>
#include <string_view>

#include "kube/codec/object.h"
#include "metrics/timeout.h"

namespace ballast::metrics {

ReadingId NewReadingId() {
  static std::uint64_t latest = 0;
  return ReadingId{++latest};
}

void UsageTable::Add(JsonView item) {
  const std::string_view name = item["metadata"]["name"].Text();
  Item added{.name = HashName(name),
             .at = ParseTimestamp(item["timestamp"].Text()).value_or(kNoTimestamp)};
  // Go writes a timestamp that was never set as the year 1.
  if (added.at <= Timestamp{}) added.at = kNoTimestamp;
  if (const Result<Duration> window = ParseDuration(item["window"].Text())) {
    added.window =
        decltype(added.window){Saturate<std::int32_t>(*window / std::chrono::milliseconds{1})};
  }
  thread_local Amounts amounts;
  amounts.clear();
  std::size_t containers = 0;
  for (const JsonView each : item["containers"].Items()) {
    AddContainer(amounts, HashName(each["name"].Text()), each["usage"]);
    ++containers;
  }
  if (containers == 0) AddContainer(amounts, {}, item["usage"]);
  // Containers come in no fixed order.
  std::ranges::sort(amounts);
  // No real pod overflows these counts. An item that does gets no sample.
  if (std::max(containers, amounts.size()) <= std::numeric_limits<std::uint16_t>::max()) {
    added.containers = static_cast<std::uint16_t>(std::max<std::size_t>(containers, 1));
    Store(added, amounts);
  }
  if (added.at > latest_at_ || items_.empty()) {
    latest_at_ = added.at;
    latest_name_ = name;
  }
  items_.push_back(added);
}

void UsageTable::AddContainer(Amounts& amounts, NameHash container, JsonView usage) {
  for (const auto& [resource, value] : usage.Members()) {
    if (const Result<Quantity> amount = kube::DecodeQuantity(value))
      amounts.emplace_back(Key{Shorten(container), Shorten(HashName(resource))}, amount->ToMilli());
  }
}

void UsageTable::Store(Item& item, const Amounts& amounts) {
  const bool same_keys = !items_.empty() && std::ranges::equal(KeysOf(items_.back()), amounts, {},
                                                               {}, &Amounts::value_type::first);
  item.first_key = same_keys ? items_.back().first_key : static_cast<std::uint32_t>(keys_.size());
  item.first_value = static_cast<std::uint32_t>(values_.size());
  item.amounts = static_cast<std::uint16_t>(amounts.size());
  for (const auto& [key, value] : amounts) {
    if (!same_keys) keys_.push_back(key);
    values_.push_back(value);
  }
}

bool UsageTable::IsOlderThan(const UsageTable& previous, Timestamp now) const {
  if (latest_at_ > previous.latest_at_ || latest_at_ == kNoTimestamp) return false;
  bool any_known = false;
  bool any_older = false;
  for (const Item& item : items_) {
    const Item* before = previous.Find(item.name);
    if (before == nullptr) continue;
    if (item.at > before->at) return false;
    any_known = true;
    any_older |= item.at < before->at && IsCredible(before->at, now);
  }
  return any_known ? any_older
                   : latest_at_ < previous.latest_at_ && IsCredible(previous.latest_at_, now);
}

void UsageTable::KeepLaterItems(const UsageTable& previous, Timestamp now) {
  for (Item& item : items_) {
    const Item* before = previous.Find(item.name);
    if (before == nullptr || item.at == kNoTimestamp || before->at <= item.at ||
        !IsCredible(before->at, now))
      continue;
    item = *before;
    item.first_key = static_cast<std::uint32_t>(keys_.size());
    item.first_value = static_cast<std::uint32_t>(values_.size());
    std::ranges::copy(previous.KeysOf(*before), std::back_inserter(keys_));
    std::ranges::copy(previous.ValuesOf(*before), std::back_inserter(values_));
  }
}

bool UsageTable::Seal(const UsageTable* previous, Timestamp now) {
  if (previous != nullptr) KeepLaterItems(*previous, now);
  std::ranges::sort(items_, {}, &Item::name);
  items_.shrink_to_fit();
  keys_.shrink_to_fit();
  values_.shrink_to_fit();
  const bool changed = previous == nullptr || IsNewerThan(*previous);
  id_ = changed ? NewReadingId() : previous->id_;
  return changed;
}

bool UsageTable::IsNewerThan(const UsageTable& previous) const {
  return std::ranges::any_of(items_, [&](const Item& item) {
    const Item* before = previous.Find(item.name);
    return before == nullptr || item.at > before->at ||
           (item.at == before->at &&
            (!std::ranges::equal(KeysOf(item), previous.KeysOf(*before)) ||
             !std::ranges::equal(ValuesOf(item), previous.ValuesOf(*before))));
  });
}

const UsageTable::Item* UsageTable::Find(NameHash name) const {
  const auto found = std::ranges::lower_bound(items_, name, {}, &Item::name);
  return found == items_.end() || found->name != name ? nullptr : &*found;
}

bool UsageTable::Lists(NameHash name, NameHash container) const {
  const Item* item = Find(name);
  return item != nullptr &&
         std::ranges::binary_search(KeysOf(*item), Shorten(container), {}, &Key::container);
}

std::optional<Sample> UsageTable::SampleOf(NameHash name, NameHash resource,
                                           std::optional<NameHash> container) const {
  const Item* item = Find(name);
  if (item == nullptr) return std::nullopt;
  Int128 total = 0;
  Milli least = 0;
  std::uint32_t found = 0;
  for (std::size_t i = 0; i < item->amounts; ++i) {
    const Key key = KeysOf(*item)[i];
    if (key.resource != Shorten(resource) || (container && key.container != Shorten(*container)))
      continue;
    const Milli value = ValuesOf(*item)[i];
    total += value;
    least = std::min(least, value);
    ++found;
  }
  if (found == 0 || found != (container ? 1U : item->containers)) return std::nullopt;
  return Sample{least < 0 ? least : Saturate<Milli>(total),
                item->at == kNoTimestamp ? std::nullopt : std::optional(item->at), item->window};
}

}  // namespace ballast::metrics
