#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <string>
#include <thread>

// Everything in ballast::test reports a failure by throwing std::exception.
namespace ballast::test {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

using Stopwatch = std::chrono::steady_clock;
using Timeout = std::chrono::milliseconds;
using Check = std::function<bool()>;

// Long enough for a busy machine. Only a failing test waits this long.
inline constexpr Timeout kDefaultTimeout = 60s;

// Polls until `check` holds. A check that throws does not hold yet.
[[nodiscard]] bool Eventually(const Check& check, Timeout timeout = kDefaultTimeout);

// As Eventually, but throws an error that names `what`.
void Await(const std::string& what, const Check& check, Timeout timeout = kDefaultTimeout);

// Whether `check` holds at every poll until `done` does, and once more after that. Throws an error
// that names `what` if `done` does not come to hold.
[[nodiscard]] bool HoldsUntil(const std::string& what, const Check& done, const Check& check,
                              Timeout timeout = kDefaultTimeout);

void WaitUntil(Stopwatch::time_point moment);

// Makes each of the waits above throw, from now on. Safe in a signal handler.
void InterruptWaits();

[[nodiscard]] double SecondsSince(Stopwatch::time_point start);

// Returns false, and early, if a stop is requested.
bool Sleep(const std::stop_token& stop, Timeout duration);

// Calls `work` once every `period` until the thread is destroyed. A call that throws is skipped.
[[nodiscard]] std::jthread Every(Timeout period, std::function<void()> work);

// Calls `work` with 0 to count - 1 on several threads.
void InParallel(int count, const std::function<void(int)>& work);

}  // namespace ballast::test
