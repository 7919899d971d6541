#include "runtime/time_zone.h"

#include <cctz/time_zone.h>

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstdlib>
#include <filesystem>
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

// The library keeps every name that it is asked for, found or not, for ever.
bool IsInDatabase(const std::string& name) {
  const char* folder = std::getenv("TZDIR");
  std::error_code ignored;
  return name == "UTC" ||
         std::filesystem::is_regular_file(
             std::filesystem::path(folder != nullptr && *folder != '\0' ? folder
                                                                        : "/usr/share/zoneinfo") /
                 name,
             ignored);
}

}  // namespace

Result<std::shared_ptr<const TimeZone>> LoadTimeZone(const std::string& name) {
  static std::map<std::string, std::shared_ptr<const TimeZone>> zones;
  if (const auto known = zones.find(name); known != zones.end()) return known->second;
  const Error unknown{'"' + name + "\" is not a time zone such as Europe/Berlin"};
  if (!IsZoneName(name)) return unknown;
  const std::string normal = std::filesystem::path(name).lexically_normal();
  if (const auto known = zones.find(normal); known != zones.end()) return known->second;
  cctz::time_zone zone;
  if (!IsInDatabase(normal) || !cctz::load_time_zone(normal, &zone)) return unknown;
  return zones[normal] = std::make_shared<DatabaseZone>(zone);
}

}  // namespace ballast
