// The only file that includes Asio and Beast, which are slow to compile.
#include "test/support/connection.h"

#include <fmt/format.h>
#include <poll.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <mutex>
#include <optional>

namespace ballast::test {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

class TlsSettings : public asio::ssl::context {
 public:
  TlsSettings() : asio::ssl::context(tls) {}
};

namespace {

constexpr std::size_t kReadSize = 65536;

// Never run. Sockets need a context even for blocking calls.
asio::io_context& IoContext() {
  static auto* context = new asio::io_context;
  return *context;
}

// Gives Beast one stream type, with or without TLS.
struct Stream {
  template <typename Buffers, typename... Error>
  std::size_t read_some(const Buffers& buffers, Error&... error) {
    return secure ? secure->read_some(buffers, error...) : socket.read_some(buffers, error...);
  }

  void Secure(const Tls& tls) {
    socket.set_option(tcp::no_delay(true));
    if (tls) secure.emplace(socket, *tls);
  }

  tcp::socket socket{IoContext()};
  std::optional<asio::ssl::stream<tcp::socket&>> secure;
};

Headers HeadersOf(const http::fields& fields) {
  Headers headers;
  for (const auto& field : fields) {
    headers[boost::to_lower_copy(std::string(field.name_string()))] = std::string(field.value());
  }
  for (const char* framing : {"content-length", "transfer-encoding", "connection"}) {
    headers.erase(framing);
  }
  return headers;
}

// With no `length`, the body is chunked.
std::string Head(std::string first_line, const Headers& headers,
                 std::optional<std::size_t> length) {
  for (const auto& [name, value] : headers) first_line += fmt::format("\r\n{}: {}", name, value);
  return first_line + (length ? fmt::format("\r\ncontent-length: {}\r\n\r\n", *length)
                              : "\r\ntransfer-encoding: chunked\r\n\r\n");
}

std::string StatusLine(const HttpResponse& response) {
  return fmt::format("HTTP/1.1 {} {}", response.status,
                     std::string(http::obsolete_reason(http::int_to_status(response.status))));
}

}  // namespace

int ReservePort() {
  // A socket that is bound with SO_REUSEADDR but not listening lets the child bind too.
  tcp::socket socket(IoContext(), tcp::v4());
  socket.set_option(tcp::socket::reuse_address(true));
  socket.bind({asio::ip::address_v4::loopback(), 0});
  const int port = socket.local_endpoint().port();
  socket.release();
  return port;
}

Tls ClientTls(const Path& authority) {
  auto tls = std::make_shared<TlsSettings>();
  tls->load_verify_file(authority);
  tls->set_verify_mode(asio::ssl::verify_peer);
  return tls;
}

Tls ServerTls(const KeyPair& identity) {
  auto tls = std::make_shared<TlsSettings>();
  tls->use_certificate_chain_file(identity.certificate);
  tls->use_private_key_file(identity.key, asio::ssl::context::pem);
  return tls;
}

struct Connection::State {
  Stream stream;
  bool handshake_due = false;  // A server does the TLS handshake on the connection's thread.
  boost::beast::flat_buffer buffer;
  std::optional<http::response_parser<http::buffer_body>> response;

  std::mutex onward_mutex;
  std::unique_ptr<Connection> onward;
  bool shut_down = false;
};

Connection::Connection(std::unique_ptr<State> state) : state_(std::move(state)) {}

Connection::Connection(int port, const Tls& tls) : state_(std::make_unique<State>()) {
  Stream& stream = state_->stream;
  stream.socket.connect({asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(port)});
  stream.Secure(tls);
  if (tls) stream.secure->handshake(asio::ssl::stream_base::client);
  state_->buffer.reserve(kReadSize);
}

Connection::~Connection() = default;

HttpResponse Connection::Exchange(const HttpRequest& request) {
  Send(request);
  HttpResponse response = ReadHead();
  for (std::string piece; !(piece = ReadPiece()).empty();) response.body += piece;
  return response;
}

void Connection::Send(const HttpRequest& request) {
  Headers headers = request.headers;
  headers.emplace("host", "localhost");
  Write(Head(fmt::format("{} {} HTTP/1.1", request.method, request.target), headers,
             request.body.size()) +
        request.body);
}

HttpResponse Connection::ReadHead() {
  auto& parser = state_->response.emplace();
  parser.body_limit(std::numeric_limits<std::uint64_t>::max());
  http::read_header(state_->stream, state_->buffer, parser);
  return {static_cast<int>(parser.get().result_int()), "", HeadersOf(parser.get())};
}

std::string Connection::ReadPiece() {
  auto& parser = *state_->response;
  std::array<char, kReadSize> piece;
  auto& body = parser.get().body();
  body.data = piece.data();
  body.size = piece.size();
  while (body.size == piece.size() && !parser.is_done()) {
    error_code error;
    http::read_some(state_->stream, state_->buffer, parser, error);
    if (error && error != http::error::need_buffer) throw boost::system::system_error(error);
  }
  return {piece.data(), piece.size() - body.size};
}

HttpRequest Connection::ReadRequest() {
  if (std::exchange(state_->handshake_due, false)) {
    state_->stream.secure->handshake(asio::ssl::stream_base::server);
  }
  http::request_parser<http::string_body> parser;
  http::read(state_->stream, state_->buffer, parser);
  const auto& message = parser.get();
  return {std::string(message.method_string()), std::string(message.target()), HeadersOf(message),
          message.body()};
}

void Connection::Send(const HttpResponse& response) {
  Write(Head(StatusLine(response), response.headers, response.body.size()) + response.body);
}

void Connection::SendHead(const HttpResponse& response) {
  Write(Head(StatusLine(response), response.headers, std::nullopt));
}

void Connection::SendPiece(std::string_view piece) {
  Write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece));
}

void Connection::Write(std::string_view bytes) {
  const asio::const_buffer buffer(bytes.data(), bytes.size());
  Stream& stream = state_->stream;
  stream.secure ? asio::write(*stream.secure, buffer) : asio::write(stream.socket, buffer);
}

std::string Connection::Read() {
  std::array<char, kReadSize> bytes;
  error_code ended;
  return {bytes.data(), state_->stream.read_some(asio::buffer(bytes), ended)};
}

bool Connection::WaitForClose(Timeout timeout) {
  pollfd watched{state_->stream.socket.native_handle(), POLLRDHUP, 0};
  return poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

void Connection::Shutdown() {
  const std::lock_guard lock(state_->onward_mutex);
  state_->shut_down = true;
  shutdown(state_->stream.socket.native_handle(), SHUT_RDWR);
  if (state_->onward) state_->onward->Shutdown();
}

Connection& Connection::Onward(int port, const Tls& tls) {
  if (state_->onward) return *state_->onward;
  auto onward = std::make_unique<Connection>(port, tls);
  const std::lock_guard lock(state_->onward_mutex);
  if (state_->shut_down) onward->Shutdown();
  state_->onward = std::move(onward);
  return *state_->onward;
}

struct Listener::State {
  tcp::acceptor acceptor;
  Tls tls;
};

Listener::Listener(Tls tls, bool ipv6) {
  const tcp::endpoint any_port(asio::ip::make_address(ipv6 ? "::1" : "127.0.0.1"), 0);
  state_ = std::make_unique<State>(State{{IoContext(), any_port, false}, std::move(tls)});
}

Listener::~Listener() = default;

int Listener::port() const { return state_->acceptor.local_endpoint().port(); }

std::unique_ptr<Connection> Listener::Accept() {
  auto accepted = std::make_unique<Connection::State>();
  try {
    state_->acceptor.accept(accepted->stream.socket);
  } catch (const boost::system::system_error& error) {
    if (error.code() == asio::error::invalid_argument) return nullptr;  // Shut down.
    throw;
  }
  accepted->stream.Secure(state_->tls);
  accepted->handshake_due = state_->tls != nullptr;
  return std::unique_ptr<Connection>(new Connection(std::move(accepted)));
}

void Listener::Shutdown() { shutdown(state_->acceptor.native_handle(), SHUT_RDWR); }

}  // namespace ballast::test
