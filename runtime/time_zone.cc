#include "runtime/time_zone.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <map>
#include <string_view>

namespace ballast {
namespace {

constexpr cctz::civil_minute kCivilEpoch;

class DatabaseZone final : public TimeZone {
 public:
  explicit DatabaseZone(cctz::time_zone zone) : zone_(zone) {}

  [[nodiscard]] LocalMinute ToLocal(Timestamp time) const override {
    const cctz::civil_minute civil(
        cctz::convert(std::chrono::floor<std::chrono::seconds>(time), zone_));
    return LocalMinute{std::chrono::minutes{civil - kCivilEpoch}};
  }

  [[nodiscard]] Occurrences ToMoments(LocalMinute minute) const override {
    const auto found = zone_.lookup(kCivilEpoch + minute.time_since_epoch().count());
    if (found.kind == cctz::time_zone::civil_lookup::SKIPPED) return {found.trans, found.trans};
    return {found.pre, found.post};
  }

 private:
  cctz::time_zone zone_;
};

// The library would also open any path, or take this machine's own zone.
bool IsZoneName(std::string_view name) {
  return !name.empty() && std::isupper(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name, [](unsigned char c) {
           return std::isalnum(c) != 0 || c == '/' || c == '_' || c == '-' || c == '+';
         });
}

}  // namespace

Result<std::shared_ptr<const TimeZone>> LoadTimeZone(const std::string& name) {
  static std::map<std::string, std::shared_ptr<const TimeZone>> zones;
  if (const auto known = zones.find(name); known != zones.end()) return known->second;
  cctz::time_zone zone;
  if (!IsZoneName(name) || !cctz::load_time_zone(name, &zone)) {
    return Error{'"' + name + "\" is not a time zone such as Europe/Berlin"};
  }
  return zones[name] = std::make_shared<DatabaseZone>(zone);
}

}  // namespace ballast
