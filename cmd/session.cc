#include "cmd/session.h"

#include "cmd/common_flags.h"
#include "runtime/system_loop.h"

namespace ballast::cmd {

Result<Ok> RunSession(kube::RateLimit limit,
                      const std::function<Result<Subscription>(kube::Client&)>& start,
                      const std::function<void()>& wait) {
  EventLoop& loop = SystemLoop();
  Result<std::unique_ptr<kube::Client>> client = Error{};
  Result<Subscription> session = Error{};
  RunOnSystemLoop([&] {
    client = Connect(loop, limit);
    session = client ? start(**client) : client.error();
  });
  if (session) wait();
  RunOnSystemLoop([&] {
    if (session) session->reset();
    if (client) client->reset();
  });
  if (!session) return session.error();
  return Ok{};
}

}  // namespace ballast::cmd
