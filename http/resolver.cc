#include "http/resolver.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "runtime/system_loop.h"

namespace ballast::http {
namespace {

using OnResolved = std::function<void(const Result<Addresses>&)>;

// Never destroyed: a lookup cannot be cancelled, and the process does not wait for it at exit.
class Lookups {
 public:
  static Lookups& Get() {
    static Lookups* const lookups = new Lookups;
    return *lookups;
  }

  void Join(const std::string& host, const std::shared_ptr<OnResolved>& on_done) {
    const auto [entry, is_new] = waiting_.try_emplace(host);
    std::erase_if(entry->second, [](const auto& each) { return each.expired(); });
    entry->second.push_back(on_done);
    if (!is_new) return;
    try {
      std::thread([this, host] { Deliver(host, LookUp(host)); }).detach();
    } catch (const std::system_error& error) {
      Deliver(host, Error{"cannot resolve " + host + ": " + error.what()});
    }
  }

 private:
  Lookups() {
    // It runs before the loop's thread is stopped, which was arranged earlier.
    std::atexit([] {
      const std::lock_guard lock(Get().mutex_);
      Get().exiting_ = true;
    });
  }

  static Result<Addresses> LookUp(const std::string& host) try {
    using boost::asio::ip::tcp;
    boost::asio::io_context context;
    Addresses addresses;
    for (const auto& each :
         tcp::resolver(context).resolve(host, "0", tcp::resolver::address_configured))
      addresses.push_back(each.endpoint().address());
    if (addresses.empty()) return Error{"cannot resolve " + host + ": it has no address"};
    return addresses;
  } catch (const boost::system::system_error& error) {
    return Error{"cannot resolve " + host + ": " + error.code().message()};
  }

  void Deliver(const std::string& host, const Result<Addresses>& found) {
    const std::lock_guard lock(mutex_);
    if (exiting_) return;
    loop_.Post([this, host, found] {
      const auto entry = waiting_.extract(host);
      for (const std::weak_ptr<OnResolved>& each : entry.mapped()) {
        if (const auto on_done = each.lock()) (*on_done)(found);
      }
    });
  }

  EventLoop& loop_ = SystemLoop();
  std::map<std::string, std::vector<std::weak_ptr<OnResolved>>> waiting_;  // Loop only.
  std::mutex mutex_;                                                       // Guards `exiting_`.
  bool exiting_ = false;
};

}  // namespace

Subscription Resolve(const std::string& host, OnResolved on_done) {
  const auto waiter = std::make_shared<OnResolved>(std::move(on_done));
  Lookups::Get().Join(host, waiter);
  return waiter;
}

}  // namespace ballast::http
