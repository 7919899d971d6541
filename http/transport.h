#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/time.h"
#include "http/tls.h"

namespace ballast::kube {

struct HttpRequest {
  std::string method;
  std::string target;  // Path and query, already escaped.
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  std::string content_type;
};

struct HttpHead {
  int status = 0;
  std::optional<Duration> retry_after;
  std::optional<Timestamp> date;
};

// Gets a head, then data, then an end; or an end alone.
class HttpReceiver {
 public:
  virtual ~HttpReceiver() = default;
  virtual void OnHead(const HttpHead& head) = 0;
  // Decompressed. An error abandons the response, and comes back through OnEnd.
  virtual Result<Ok> OnData(std::string_view bytes) = 0;
  virtual void OnEnd(const Result<Ok>& outcome) = 0;
};

// A request under way. Destroying it, even from its receiver, closes its connection and stops all
// calls to the receiver.
class HttpExchange {
 public:
  virtual ~HttpExchange() = default;
};

// A pool of HTTP/1.1 connections to one server, and the only code that knows the HTTP library. It
// follows no redirect, holds no body and has no deadline of its own. Loop only. Exchanges may
// outlive it.
class Transport {
 public:
  static std::unique_ptr<Transport> Create(const Config& config, std::shared_ptr<TlsPolicy> tls);

  virtual ~Transport() = default;
  virtual std::unique_ptr<HttpExchange> Start(HttpRequest request, HttpReceiver& receiver) = 0;
};

}  // namespace ballast::kube
