// A server whose name has several addresses, of which only the last works.
#include <fmt/format.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <list>
#include <string>
#include <thread>

#include "test/e2e/fixture.h"
#include "test/support/prometheus.h"

namespace ballast::test {
namespace {

// Holds a port on three more loopback addresses, each dead in its own way.
class DeadAddresses {
 public:
  static constexpr const char* kRefusing = "127.0.0.2";
  static constexpr const char* kDropping = "127.0.0.3";
  static constexpr const char* kMute = "127.0.0.4";  // It lets a client connect.

  explicit DeadAddresses(int port) : port_(static_cast<unsigned short>(port)) {
    Bind(kRefusing);
    Bind(kMute).listen();
    // The kernel drops further attempts while the backlog is full.
    Tcp::acceptor& dropping = Bind(kDropping);
    dropping.listen(0);
    for (int i = 0; i < 3; ++i)
      backlog_.emplace_back(context_).async_connect(dropping.local_endpoint(),
                                                    [](auto /*error*/) {});
  }

 private:
  using Tcp = boost::asio::ip::tcp;

  Tcp::acceptor& Bind(const char* address) {
    Tcp::acceptor& acceptor = acceptors_.emplace_back(context_, Tcp::v4());
    acceptor.bind({boost::asio::ip::make_address(address), port_});
    return acceptor;
  }

  unsigned short port_;
  boost::asio::io_context context_;
  std::list<Tcp::acceptor> acceptors_;
  std::list<Tcp::socket> backlog_;
};

// Completes each TLS handshake and then says nothing, as a wedged API server does.
class WedgedServer {
 public:
  static constexpr const char* kAddress = "127.0.0.5";

  WedgedServer(int port, const KeyPair& identity)
      : acceptor_(context_,
                  {boost::asio::ip::make_address(kAddress), static_cast<unsigned short>(port)}) {
    tls_.use_certificate_chain_file(identity.certificate);
    tls_.use_private_key_file(identity.key, boost::asio::ssl::context::pem);
    Accept();
    thread_ = std::jthread([this] { context_.run(); });
  }
  ~WedgedServer() { context_.stop(); }

 private:
  using Stream = boost::asio::ssl::stream<boost::asio::ip::tcp::socket>;

  void Accept() {
    Stream& stream = streams_.emplace_back(context_, tls_);
    acceptor_.async_accept(stream.next_layer(), [this, &stream](auto /*error*/) {
      stream.async_handshake(Stream::server, [](auto /*error*/) {});
      Accept();
    });
  }

  boost::asio::io_context context_;
  boost::asio::ssl::context tls_{boost::asio::ssl::context::tls_server};
  boost::asio::ip::tcp::acceptor acceptor_;
  std::list<Stream> streams_;
  std::jthread thread_;
};

class AddressTest : public ClusterTest {
 protected:
  std::string KubeconfigFlag(const Json& endpoint) {
    const Json kubeconfig = Kubeconfig(endpoint, {{"token", token()}});
    return "--kubeconfig=" + directory().Write("kubeconfig", kubeconfig.dump()).string();
  }

  // `explain` tries no request again after a timeout, so it shows that the first one works.
  Outcome Explain(const Json& endpoint, const std::string& addresses) {
    return RunToEnd({BallastBinary(), "explain", "-n", ns(), KubeconfigFlag(endpoint)},
                    Resolving(addresses));
  }

  [[nodiscard]] static Json EndpointAt(const char* host, int port) {
    return cluster().Endpoint(fmt::format("https://{}:{}", host, port));
  }

  KeyPair identity_ = cluster().authority().Issue("api", "DNS:api.example.test");
  Proxy server_{cluster(), {identity_}};
  int port_ = server_.server().port();
};

TEST_F(AddressTest, DeadAddressesOfTheApiServerArePassedOver) {
  const Workload web = Autoscaled("web", 2, 100);
  const DeadAddresses dead(port_);
  for (const char* first : {dead.kRefusing, dead.kDropping, dead.kMute}) {
    const Outcome outcome =
        Explain(EndpointAt("api.example.test.", port_), fmt::format("{} 127.0.0.1", first));
    EXPECT_EQ(outcome.status, 0) << first;
    EXPECT_THAT(outcome.output, AllOf(HasSubstr("hpa/web"), Not(HasSubstr("cannot")))) << first;
  }
}

TEST_F(AddressTest, DeadAddressesOfAProxyArePassedOver) {
  const HttpServer tunnel(nullptr, TunnelTo(port_));
  const DeadAddresses dead(tunnel.port());
  const Outcome outcome = Explain(With(EndpointAt("api.example.test", port_), "/proxy-url",
                                       fmt::format("http://proxy.example.test:{}", tunnel.port())),
                                  fmt::format("{} {} 127.0.0.1", dead.kRefusing, dead.kDropping));
  EXPECT_EQ(outcome.status, 0) << outcome.output;
  EXPECT_GT(tunnel.connections_accepted(), 1);
}

TEST_F(AddressTest, TheControllerLeavesAnApiServerThatConnectsButNeverAnswers) {
  const Workload web = Autoscaled("web", 2, 100);
  const WedgedServer wedged(port_, identity_);
  const Ballast& ballast = Launch({KubeconfigFlag(EndpointAt("api.example.test", port_))},
                                  Resolving(fmt::format("{} 127.0.0.1", wedged.kAddress)));
  ASSERT_SOON(web.Replicas(), 4);
  EXPECT_TRUE(ballast.Logged("timed out"));
}

TEST_F(AddressTest, TheControllerLeavesAProxyThatConnectsButNeverAnswers) {
  const Workload web = Autoscaled("web", 2, 100);
  const HttpServer tunnel(nullptr, TunnelTo(port_));
  const DeadAddresses dead(tunnel.port());
  const Ballast& ballast =
      Launch({KubeconfigFlag(With(EndpointAt("api.example.test", port_), "/proxy-url",
                                  fmt::format("http://proxy.example.test:{}", tunnel.port())))},
             Resolving(fmt::format("{} 127.0.0.1", dead.kMute)));
  ASSERT_SOON(web.Replicas(), 4);
  EXPECT_TRUE(ballast.Logged("timed out"));
}

TEST_F(AddressTest, WithNoWorkingAddressTheErrorSaysWhy) {
  const DeadAddresses dead(port_);
  EXPECT_THAT(Explain(EndpointAt("api.example.test", port_), "").output,
              HasSubstr("cannot resolve api.example.test"));
  EXPECT_THAT(
      Explain(EndpointAt("other.example.test", port_), fmt::format("{} 127.0.0.1", dead.kRefusing))
          .output,
      HasSubstr("certificate is not valid for other.example.test"));
}

TEST_F(AddressTest, APlainPrometheusThatNeverAnswersIsLeftForTheNextAddress) {
  const Prometheus prometheus({});
  const DeadAddresses dead(prometheus.port());
  Workload web = Deploy("web", 2, 50);
  web.Autoscale(kOwnKind, OnMetric(PrometheusMetric("vector(40)", AverageValue("10"))));
  Start({fmt::format("--prometheus-url=http://prometheus.example.test:{}", prometheus.port()),
         "--prometheus-namespaces=*", "--metrics-timeout=2s"},
        Resolving(fmt::format("{} {} 127.0.0.1", dead.kMute, dead.kDropping)));
  ASSERT_SOON(web.Replicas(), 4);
}

}  // namespace
}  // namespace ballast::test
