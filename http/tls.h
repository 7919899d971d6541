#pragma once

#include <memory>
#include <string>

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

// Whom we trust and who we are. It replaces the HTTP library's verification, which would trust the
// system's roots beside our own and accept a Common Name in place of a subject alternative name.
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
