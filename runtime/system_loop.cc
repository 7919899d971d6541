#include "runtime/system_loop.h"

#include <pplx/threadpool.h>

#include <chrono>
#include <future>
#include <random>
#include <thread>
#include <utility>

namespace ballast {
namespace {

boost::asio::io_service& Service() {
  [[maybe_unused]] static const bool started =
      (crossplat::threadpool::initialize_with_threads(1), true);
  return crossplat::threadpool::shared_instance().service();
}

class AsioLoop final : public EventLoop {
 public:
  [[nodiscard]] Instant now() const override { return std::chrono::steady_clock::now(); }
  [[nodiscard]] Timestamp system_time() const override {
    return std::chrono::floor<Timestamp::duration>(std::chrono::system_clock::now());
  }
  void Post(std::function<void()> work) override { boost::asio::post(Service(), std::move(work)); }
  Duration RandomBetween(Duration low, Duration high) override {
    return Duration{std::uniform_int_distribution(low.count(), high.count())(random_)};
  }

 private:
  Subscription StartThread(std::function<void()> work) override {
    return std::make_shared<std::jthread>(std::move(work));
  }

  void SetAlarm(Instant at) override {
    alarm_.expires_at(at);
    alarm_.async_wait([this](const boost::system::error_code& cancelled) {
      if (!cancelled) RunDueTimers();
    });
  }

  boost::asio::steady_timer alarm_{Service()};
  std::mt19937_64 random_{std::random_device{}()};
};

}  // namespace

EventLoop& SystemLoop() {
  // Never destroyed: its thread may still be running while the process exits.
  static EventLoop* const loop = [] {
    EventLoop* made = nullptr;
    RunOnSystemLoop([&] { made = new AsioLoop; });
    return made;
  }();
  return *loop;
}

void RunOnSystemLoop(const std::function<void()>& work) {
  boost::asio::post(Service(), std::packaged_task<void()>(work)).get();
}

}  // namespace ballast
