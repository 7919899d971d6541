#pragma once

#include <boost/asio/ip/address.hpp>
#include <functional>
#include <string>
#include <vector>

#include "api/result.h"
#include "runtime/subscription.h"

namespace ballast::http {

using Addresses = std::vector<boost::asio::ip::address>;

// Looks a name up with the system's resolver, on a thread for that name alone. Asio's shared thread
// also serves the HTTP library's numeric addresses, so one silent name server would stop every new
// connection. `on_done` gets at least one address, later, unless the result is dropped.
// SystemLoop() only.
[[nodiscard]] Subscription Resolve(const std::string& host,
                                   std::function<void(const Result<Addresses>&)> on_done);

}  // namespace ballast::http
