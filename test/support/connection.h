#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "test/support/certificates.h"
#include "test/support/http_message.h"
#include "test/support/wait.h"

namespace ballast::test {

// A port on the IPv4 loopback address for a child process to listen on. The kernel gives it to
// nobody else while this process lives, and until somebody listens it refuses connections.
[[nodiscard]] int ReservePort();

class TlsSettings;
using Tls = std::shared_ptr<TlsSettings>;  // Null means plain TCP.
[[nodiscard]] Tls ClientTls(const Path& authority);
[[nodiscard]] Tls ServerTls(const KeyPair& identity);

// One blocking HTTP/1.1 connection on loopback, seen from either end. Only Shutdown is thread-safe.
class Connection {
 public:
  explicit Connection(int port, const Tls& tls = nullptr);
  ~Connection();

  // As a client. After ReadHead, ReadPiece gives the body as it arrives, and then "".
  HttpResponse Exchange(const HttpRequest& request);
  void Send(const HttpRequest& request);
  HttpResponse ReadHead();
  std::string ReadPiece();

  // As a server. After SendHead, SendPiece sends the body, and "" ends it.
  HttpRequest ReadRequest();
  void Send(const HttpResponse& response);
  void SendHead(const HttpResponse& response);
  void SendPiece(std::string_view piece);

  // Below HTTP. One thread may read while another writes, if there is no TLS.
  void Write(std::string_view bytes);
  std::string Read();  // "" at the end.

  // Whether either end has closed the connection within `timeout`.
  bool WaitForClose(Timeout timeout = 1h);

  // Fails all present and future calls, here and on the onward connection.
  void Shutdown();

  // For a proxy: a second connection, opened on first use, that is shut down with this one.
  Connection& Onward(int port, const Tls& tls = nullptr);

 private:
  friend class Listener;
  struct State;
  explicit Connection(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

class Listener {
 public:
  // Takes any free port on 127.0.0.1, or on ::1.
  Listener(Tls tls, bool ipv6);
  ~Listener();

  [[nodiscard]] int port() const;

  // Null after Shutdown, which is thread-safe.
  std::unique_ptr<Connection> Accept();
  void Shutdown();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ballast::test
