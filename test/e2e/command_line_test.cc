// What needs no API server: flags, kubeconfigs that are refused, and the listener's limits.
#include <fmt/format.h>

#include <sstream>

#include "test/e2e/fixture.h"

namespace ballast::test {
namespace {

class CommandLineTest : public ProcessTest {
 protected:
  // For a loopback port on which nothing listens.
  [[nodiscard]] std::string KubeconfigFlag(const Json& cluster = Json::object(),
                                           const Json& user = {{"token", "unused"}}) const {
    const Json config = Kubeconfig(With({{"server", "https://" + address_}}, cluster), user);
    return "--kubeconfig=" + directory().Write("kubeconfig", config.dump()).string();
  }

  void ExpectRefusal(const Arguments& flags, int status, const std::string& named) const {
    SCOPED_TRACE(fmt::format("{}", fmt::join(flags, " ")));
    const Outcome outcome =
        RunToEnd(Arguments{BallastBinary(), KubeconfigFlag(),
                           fmt::format("--metrics-bind-address=127.0.0.1:{}", ReservePort())} +
                 flags);
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.output, HasSubstr(named));
    EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 1) << outcome.output;
  }

  Ballast& StartWithoutServer() {
    Ballast& ballast = RunBallast({KubeconfigFlag()});
    Await("the listener", [&] { return ballast.Get("/healthz").status == 200; });
    return ballast;
  }

  const std::string address_ = fmt::format("127.0.0.1:{}", ReservePort());
};

TEST_F(CommandLineTest, HelpAndVersionSucceed) {
  EXPECT_THAT(
      OutputOf({BallastBinary(), "--help"}),
      AllOf(HasSubstr("--kubeconfig"), HasSubstr("--native-hpa"), HasSubstr("--sync-period"),
            Not(HasSubstr("logtostderr")), Not(HasSubstr("sync_period"))));
  EXPECT_THAT(OutputOf({BallastBinary(), "version"}), ContainsRegex("[0-9]+\\.[0-9]+\\.[0-9]+"));
}

TEST_F(CommandLineTest, TheManualListsEveryFlag) {
  const std::string manual = ReadFile(BALLAST_SOURCE_DIR "/docs/flags.md");
  std::istringstream help(OutputOf({BallastBinary(), "--help"}));
  int flags = 0;
  for (std::string line; std::getline(help, line);) {
    if (!line.starts_with("  --")) continue;
    EXPECT_THAT(manual, HasSubstr("| `" + line.substr(2, line.find_first_of("=,") - 2) + "` |"));
    ++flags;
  }
  EXPECT_GT(flags, 0);
}

TEST_F(CommandLineTest, TheKubectlPluginNeverRunsTheController) {
  const Path plugin = directory().path() / "kubectl-ballast";
  std::filesystem::create_symlink(BallastBinary(), plugin);
  EXPECT_THAT(OutputOf({plugin}), HasSubstr("explain"));
  EXPECT_EQ(RunToEnd({plugin, KubeconfigFlag(), "--metrics-bind-address=0"}).status, 2);
  EXPECT_THAT(RunToEnd({plugin, "plan", KubeconfigFlag(), "-oyaml"}).output,
              HasSubstr("neither text nor json"));
}

TEST_F(CommandLineTest, ABadArgumentExitsWithTwoAndIsNamed) {
  ExpectRefusal({"--no-such-flag"}, 2, "no-such-flag");
  ExpectRefusal({"stray"}, 2, "stray");
  ExpectRefusal({"--leader-elect", "false"}, 2, "false");
  ExpectRefusal({"--sync-period"}, 2, "sync-period");
  for (const std::string flag : {"--sync-period=soon",
                                 "--sync-period=15",
                                 "--sync-period=0s",
                                 "--tolerance=-1",
                                 "--tolerance=much",
                                 "--downscale-stabilization=-5m",
                                 "--kube-api-qps=fast",
                                 "--native-hpa=perhaps",
                                 "--metrics-bind-address=127.0.0.1:99999",
                                 "--namespace=a/b",
                                 "--leader-elect-renew-deadline=1h",
                                 "--rebalance=yes",
                                 "--rebalance-high=cpu",
                                 "--rebalance-high=cpu=20",
                                 "--rebalance-high=disk=70",
                                 "--rebalance-low=cpu=nan",
                                 "--rebalance-selector=a b",
                                 "--rebalance-steering=extender",
                                 "--memory-evict-threshold-percent=101",
                                 "--member-kubeconfig=absent"}) {
    ExpectRefusal({flag}, 2, flag.substr(2, flag.find('=') - 2));
  }
  ExpectRefusal({"--memory-evict-threshold-percent=80", "--memory-evict-lower-percent=80"}, 2,
                "memory-evict-lower-percent");
}

TEST_F(CommandLineTest, ABadKubeconfigExitsWithOneAndIsNamed) {
  const std::string absent = directory().NewPath("absent");
  const std::string broken = directory().Write("broken", "clusters: [");
  ExpectRefusal({"--kubeconfig=" + absent}, 1, absent);
  ExpectRefusal({"--kubeconfig=" + broken}, 1, broken);
  ExpectRefusal({"--context=elsewhere"}, 1, "elsewhere");
  ExpectRefusal({KubeconfigFlag({{"certificate-authority", absent}})}, 1, absent);
}

TEST_F(CommandLineTest, AnUnsupportedCredentialIsRefusedByName) {
  const Json plain = Json::object();
  ExpectRefusal({KubeconfigFlag(plain, {{"auth-provider", {{"name", "gcp"}}}})}, 1,
                "auth-provider");
  ExpectRefusal({KubeconfigFlag(plain, {{"token", "unused"}, {"as-uid", "1"}})}, 1, "as-uid");
  ExpectRefusal({KubeconfigFlag({{"proxy-url", "socks5://" + address_}})}, 1, "socks5");
}

TEST_F(CommandLineTest, AnUnreachableServerIsNamedAndWaitedFor) {
  Ballast& ballast = StartWithoutServer();
  ASSERT_SOON(ballast.process().Log(), HasSubstr(address_));
  const auto requests = [&] { return ballast.Metric("ballast_api_requests_total").value_or(0); };
  EXPECT_STAYS(ballast.Get("/readyz").status, 503, Retries(requests));
  EXPECT_EQ(ballast.Get("/healthz").status, 200);
  EXPECT_EQ(ballast.Get("/elsewhere").status, 404);
}

TEST_F(CommandLineTest, AnOccupiedPortIsNamed) {
  const std::string taken = fmt::format("127.0.0.1:{}", StartWithoutServer().port());
  ExpectRefusal({"--metrics-bind-address=" + taken}, 1, taken);
}

using ListenerTest = CommandLineTest;

TEST_F(ListenerTest, RefusesOversizedAndMalformedRequests) {
  const Ballast& ballast = StartWithoutServer();
  const auto answer_to = [&](const std::string& request) {
    Connection connection(ballast.port());
    connection.Write(request);
    return connection.Read();
  };
  const auto with_header_of = [](std::size_t size) {
    return "GET /healthz HTTP/1.1\r\nfiller: " + std::string(size, 'x') + "\r\n\r\n";
  };
  const auto refusal = AnyOf(IsEmpty(), StartsWith("HTTP/1.1 4"));
  EXPECT_THAT(answer_to(with_header_of(9000)), refusal);
  EXPECT_THAT(answer_to("POST /healthz HTTP/1.1\r\ncontent-length: 1000000000\r\n\r\n"), refusal);
  EXPECT_THAT(answer_to("\x16\x03\x01 not HTTP\r\n\r\n"), refusal);
  EXPECT_THAT(answer_to(with_header_of(7000)), StartsWith("HTTP/1.1 200"));
}

TEST_F(ListenerTest, ClosesARequestThatNeverEnds) {
  Connection connection(StartWithoutServer().port());
  connection.Write("GET /healthz HTTP/1.1\r\nfiller: ");
  const auto start = Stopwatch::now();
  // Each poll sends another byte, so a limit on silence alone would never be reached.
  EXPECT_TRUE(Eventually([&] {
    if (connection.WaitForClose(0ms)) return true;
    connection.Write("x");
    return false;
  }));
  ReportTime("a dripping request was closed after", start);
}

TEST_F(ListenerTest, ShedsConnectionsPastItsLimitAndRecovers) {
  constexpr int kLimit = 128;
  const Ballast& ballast = StartWithoutServer();
  std::list<Connection> connections;
  for (int i = 0; i < 2 * kLimit; ++i) connections.emplace_back(ballast.port());
  std::ptrdiff_t open = 0;
  ASSERT_TRUE(Eventually([&] {
    open = std::ranges::count_if(connections, [](auto& each) { return !each.WaitForClose(0ms); });
    return open <= kLimit;
  }));
  EXPECT_GT(open, kLimit / 2) << "they were closed by the time limit, not for their number";

  connections.clear();
  ASSERT_SOON(ballast.Get("/healthz").status, 200);
}

}  // namespace
}  // namespace ballast::test
