#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "http/transport.h"
#include "kube/client.h"

namespace ballast::test {

// One request, and the test's means of answering it. Once the client has abandoned it or it has
// ended, answers go nowhere.
class ScriptedExchange {
 public:
  ScriptedExchange(http::Request sent, http::Receiver& receiver)
      : request(std::move(sent)), receiver_(&receiver) {}

  // A whole response.
  void Reply(int status, std::string_view body = "{}") { Reply({.status = status}, body); }
  void Reply(const http::ResponseHead& head, std::string_view body);

  // A response in parts, as for a watch.
  void Open(const http::ResponseHead& head = {.status = 200});
  void Send(std::string_view bytes);
  void End();
  // The connection fails.
  void Break(std::string cause = "connection reset");

  // For the transport.
  void Abandon() { receiver_ = nullptr; }

  [[nodiscard]] bool open() const { return receiver_ != nullptr; }
  // Such as "GET /api/v1/pods?limit=2000".
  [[nodiscard]] std::string line() const { return request.method + ' ' + request.target; }

  const http::Request request;

 private:
  http::Receiver* receiver_;
};

using ExchangePtr = std::shared_ptr<ScriptedExchange>;

// A network in which the test plays every server.
class ScriptedTransport final : public http::Transport {
 public:
  std::unique_ptr<http::ConnectionPool> Connect(const http::Endpoint& endpoint,
                                                std::shared_ptr<http::TlsPolicy> tls) override;

  // Removes and returns the oldest request whose line contains `part`. Throws if there is none.
  ExchangePtr Take(std::string_view part = "");
  // The lines of the requests that have not been taken, oldest first.
  [[nodiscard]] std::vector<std::string> Untaken() const;

  // If set, it gets each request in place of Take. It must not answer before it has returned.
  std::function<void(const ExchangePtr&)> on_request;
  int pools_opened = 0;

 private:
  class Pool;

  std::deque<ExchangePtr> untaken_;
};

// A client of "http://cluster.test" that may write.
[[nodiscard]] std::unique_ptr<kube::Client> NewClient(EventLoop& loop, http::Transport& transport,
                                                      kube::RateLimit limit = {});

}  // namespace ballast::test
