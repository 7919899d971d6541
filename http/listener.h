#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "api/result.h"

namespace ballast::http {

struct IncomingRequest {
  std::string_view method;
  std::string_view path;  // Without the query.
  std::string_view body;
};

struct Response {
  int status = 200;
  std::string body;
  const char* content_type = "text/plain; charset=utf-8";
};

struct BindAddress {
  // "127.0.0.1:10290", "[::1]:10290", "localhost:10290", or ":10290" for every interface.
  static Result<BindAddress> Parse(std::string_view text);

  std::string host;
  std::uint16_t port = 0;
};

// A plain HTTP listener on a thread of its own, with limits on the size, time and number of
// requests. It serves until it is destroyed.
class Listener {
 public:
  using Handler = std::function<Response(const IncomingRequest&)>;  // Runs on the server's thread.

  static Result<std::unique_ptr<Listener>> Listen(const BindAddress& address,
                                                  std::size_t max_body_bytes,
                                                  const Handler& handler);

  virtual ~Listener() = default;
  [[nodiscard]] virtual std::string address() const = 0;
};

}  // namespace ballast::http
