#pragma once

#include <memory>
#include <string>

#include "api/schedule.h"

namespace ballast {

// By its IANA name, such as "Europe/Berlin", from the system's database. Each spelling of it gives
// the same object. Not thread-safe.
Result<std::shared_ptr<const TimeZone>> LoadTimeZone(const std::string& name);

}  // namespace ballast
