#include "test/support/wait.h"

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <vector>

namespace ballast::test {
namespace {

constexpr Timeout kPollPeriod = 100ms;

std::atomic<bool> interrupted = false;

void Pause(Stopwatch::duration duration = kPollPeriod) {
  if (interrupted) throw std::runtime_error("interrupted");
  std::this_thread::sleep_for(duration);
}

// Returns nullopt once `check` holds. On timeout, returns what its last attempt threw, or "".
std::optional<std::string> Poll(const Check& check, Timeout timeout) {
  const auto deadline = Stopwatch::now() + timeout;
  while (true) {
    std::string last_error;
    try {
      if (check()) return std::nullopt;
    } catch (const std::exception& error) {
      last_error = error.what();
    }
    if (Stopwatch::now() >= deadline) return last_error;
    Pause();
  }
}

}  // namespace

bool Eventually(const Check& check, Timeout timeout) { return !Poll(check, timeout); }

void Await(const std::string& what, const Check& check, Timeout timeout) {
  if (const auto error = Poll(check, timeout)) {
    throw std::runtime_error("timed out waiting for " + what + ". " + *error);
  }
}

bool HoldsUntil(const std::string& what, const Check& done, const Check& check, Timeout timeout) {
  const auto deadline = Stopwatch::now() + timeout;
  while (check()) {
    if (done()) return check();
    if (Stopwatch::now() >= deadline) throw std::runtime_error("timed out waiting until " + what);
    Pause();
  }
  return false;
}

void WaitUntil(Stopwatch::time_point moment) {
  for (auto now = Stopwatch::now(); now < moment; now = Stopwatch::now()) {
    Pause(std::min<Stopwatch::duration>(moment - now, kPollPeriod));
  }
}

void InterruptWaits() { interrupted = true; }

double SecondsSince(Stopwatch::time_point start) {
  return std::chrono::duration<double>(Stopwatch::now() - start).count();
}

bool Sleep(const std::stop_token& stop, Timeout duration) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, duration,
                                                 [&] { return stop.stop_requested(); });
}

std::jthread Every(Timeout period, std::function<void()> work) {
  return std::jthread([period, work = std::move(work)](const std::stop_token& stop) {
    for (auto due = Stopwatch::now() + period;
         Sleep(stop, std::chrono::ceil<Timeout>(due - Stopwatch::now()));
         due = std::max(due + period, Stopwatch::now())) {
      try {
        work();
      } catch (const std::exception&) {
        continue;  // Tests take the API server away on purpose.
      }
    }
  });
}

void InParallel(int count, const std::function<void(int)>& work) {
  std::atomic<int> next = 0;
  std::vector<std::future<void>> workers(8);
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (int index = next++; index < count; index = next++) work(index);
    });
  }
  for (auto& worker : workers) worker.get();
}

}  // namespace ballast::test
