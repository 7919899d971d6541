#include "http/address_race.h"

#include <pplx/threadpool.h>

#include <algorithm>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <chrono>
#include <cstddef>
#include <list>
#include <optional>
#include <utility>
#include <vector>

#include "http/resolver.h"
#include "runtime/event_loop.h"
#include "runtime/system_loop.h"

namespace ballast::http {
namespace {

using boost::asio::ip::tcp;
using boost::system::error_code;

constexpr std::chrono::milliseconds kAddressLead{250};
constexpr std::chrono::seconds kLastAddressTime{3};

// Each operation's handler keeps it alive, since the operation uses its sockets.
class Race : public std::enable_shared_from_this<Race> {
 public:
  Race(AddressRace terms, std::function<void(const Result<std::string>&)> on_done)
      : terms_(std::move(terms)), on_done_(std::move(on_done)) {
    if (terms_.tls) terms_.tls->ApplyTo(tls_context_.native_handle());
    tls_context_.set_verify_mode(terms_.verify ? boost::asio::ssl::verify_peer
                                               : boost::asio::ssl::verify_none);
  }

  void Start() {
    lookup_ = Resolve(terms_.host, [this](const Result<Addresses>& found) { OnResolved(found); });
  }

  void Cancel() {
    on_done_ = nullptr;
    timer_.reset();
    lookup_.reset();
    error_code ignored;
    for (Stream& attempt : attempts_) (void)attempt.next_layer().close(ignored);
  }

 private:
  using Stream = boost::asio::ssl::stream<tcp::socket>;

  void OnResolved(const Result<Addresses>& found) {
    if (!found) return Finish(found.error());
    for (const auto& address : *found)
      addresses_.emplace_back(address, static_cast<std::uint16_t>(terms_.port));
    const auto current =
        std::ranges::find(addresses_, terms_.current,
                          [](const tcp::endpoint& each) { return each.address().to_string(); });
    if (current != addresses_.end()) {
      if (terms_.doubt == Doubt::kNone) return Finish(terms_.current);
      last_is_doubted_ = terms_.doubt == Doubt::kStrong;
      std::rotate(addresses_.begin(), last_is_doubted_ ? current + 1 : current, addresses_.end());
    }
    addresses_.size() == 1 ? Choose(0) : Advance();
  }

  // How many addresses start without waiting for the earlier ones to fail.
  [[nodiscard]] std::size_t Contenders() const {
    return addresses_.size() - (last_is_doubted_ ? 1 : 0);
  }

  // Tries the next address, or gives up on all.
  void Advance() {
    const std::size_t index = attempts_.size();
    if (index == addresses_.size()) return Choose(accepted_.value_or(0));
    timer_->FireAfter(index + 1 < Contenders() ? Duration(kAddressLead) : kLastAddressTime);
    Stream& attempt = attempts_.emplace_back(service_, tls_context_);
    attempt.next_layer().async_connect(
        addresses_[index], [self = shared_from_this(), &attempt, index](const error_code& error) {
          self->OnConnected(attempt, index, error);
        });
  }

  void OnConnected(Stream& attempt, std::size_t index, const error_code& error) {
    if (error || !terms_.tls || !on_done_) return OnOutcome(index, error);
    if (!accepted_) accepted_ = index;
    attempt.async_handshake(Stream::client,
                            [self = shared_from_this(), index](const error_code& failure) {
                              self->OnOutcome(index, failure);
                            });
  }

  void OnOutcome(std::size_t index, const error_code& error) {
    if (!on_done_) return;
    if (!error) return Choose(index);
    ++failures_;
    if (attempts_.size() < Contenders() || failures_ == attempts_.size()) Advance();
  }

  void Choose(std::size_t index) { Finish(addresses_[index].address().to_string()); }

  void Finish(const Result<std::string>& address) {
    const auto self = shared_from_this();  // The callback may drop the subscription.
    const auto on_done = std::move(on_done_);
    Cancel();
    on_done(address);
  }

  AddressRace terms_;
  std::function<void(const Result<std::string>&)> on_done_;  // Null once it has ended.
  boost::asio::io_context& service_ = crossplat::threadpool::shared_instance().service();
  Subscription lookup_;
  boost::asio::ssl::context tls_context_{boost::asio::ssl::context::tls_client};
  std::vector<tcp::endpoint> addresses_;
  bool last_is_doubted_ = false;
  std::list<Stream> attempts_;
  std::size_t failures_ = 0;
  std::optional<std::size_t> accepted_;  // The first to accept a connection.
  // Gone once it has ended: at exit, a handler that never ran is destroyed on another thread.
  std::optional<Timer> timer_{std::in_place, SystemLoop(), [this] { Advance(); }};
};

}  // namespace

Subscription StartRace(AddressRace race, std::function<void(const Result<std::string>&)> on_done) {
  const auto running = std::make_shared<Race>(std::move(race), std::move(on_done));
  running->Start();
  return OnUnsubscribe([running] { running->Cancel(); });
}

}  // namespace ballast::http
