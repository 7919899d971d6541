#pragma once

#include <functional>

#include "runtime/event_loop.h"

namespace ballast {

// The loop on the real clock. It shares the HTTP library's only thread, so a process has one.
[[nodiscard]] EventLoop& SystemLoop();

// Runs `work` on that loop and waits for it. Only for other threads.
void RunOnSystemLoop(const std::function<void()>& work);

}  // namespace ballast
