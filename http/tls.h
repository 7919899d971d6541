#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "http/url.h"

struct ssl_ctx_st;

namespace ballast::http {

// Call once, before any thread starts. It stops the HTTP library from parsing the system's roots
// anew for every connection, which costs eight times the handshake.
void PrepareTls();

// In PEM.
struct TlsMaterial {
  std::string authority;
  std::string certificate;
  std::string key;

  bool operator==(const TlsMaterial&) const = default;
};

// The trusted CAs and the client certificate. It replaces the HTTP library's verification, which
// would also trust the system's roots and accept a Common Name for a subject alternative name.
class TlsPolicy {
 public:
  static Result<std::shared_ptr<TlsPolicy>> Create(const Endpoint& endpoint,
                                                   const TlsMaterial& material);

  virtual ~TlsPolicy() = default;

  // The policy must outlive the context.
  virtual void ApplyTo(ssl_ctx_st* context) = 0;

  // Why the latest handshake refused the server's certificate; empty if it did not.
  [[nodiscard]] virtual std::string_view refusal() const = 0;
};

}  // namespace ballast::http
