#pragma once

#include <gmock/gmock.h>

#include <list>
#include <memory>
#include <string>

#include "test/e2e/evidence.h"
#include "test/support/ballast.h"
#include "test/support/proxy.h"
#include "test/support/workload.h"

namespace ballast::test {

using testing::AllOf;
using testing::AnyOf;
using testing::ContainsRegex;
using testing::Ge;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

inline constexpr const char* kAutoscalerDefinition =
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/autoscalers.ballast.dev";

// Waits until `expression`, evaluated again and again, matches.
#define ASSERT_SOON(expression, matcher)          \
  ASSERT_TRUE(Polled(                             \
      Soon, [&] { return expression; }, matcher)) \
      << #expression

// Checks that `expression` goes on matching until the Evidence has been seen, which it must be.
#define EXPECT_STAYS(expression, matcher, evidence)          \
  EXPECT_TRUE(Polled(                                        \
      Until(evidence), [&] { return expression; }, matcher)) \
      << #expression

// Calls a check repeatedly, and says whether the test's condition was met.
using Poller = std::function<bool(const Check&)>;

[[nodiscard]] inline bool Soon(const Check& check) { return Eventually(check); }
[[nodiscard]] Poller Until(Evidence evidence);

template <typename Getter, typename Matcher>
testing::AssertionResult Polled(const Poller& poll, Getter get, Matcher matcher) {
  std::string last = "not available";
  const auto matches = [&] {
    const auto value = get();
    last = testing::PrintToString(value);
    return testing::Value(value, matcher);
  };
  if (poll(matches)) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "wanted a value that " << testing::DescribeMatcher<decltype(get())>(matcher)
         << ", but it is " << last;
}

// Prints a time without judging it: a busy machine must not fail a test.
void ReportTime(const std::string& what, Stopwatch::time_point start);

// Fails a test unless every ballast that it ran ends cleanly, and shows their logs on failure.
class ProcessTest : public testing::Test {
 protected:
  void TearDown() override;

  Ballast& RunBallast(const Arguments& flags, const Variables& variables = {});
  [[nodiscard]] const TemporaryDirectory& directory() const { return directory_; }

 private:
  TemporaryDirectory directory_;
  std::list<Ballast> processes_;
};

// One cluster for each suite, with the shipped CRDs and roles, and one namespace for each test.
class ClusterTest : public ProcessTest {
 public:
  static void TearDownTestSuite();

 protected:
  ClusterTest();
  void TearDown() override;

  static Cluster& cluster();
  static ApiClient& api() { return cluster().api(); }
  static MetricsApi& metrics();
  static const std::string& token();  // Ballast's.
  [[nodiscard]] const std::string& ns() const { return ns_; }
  [[nodiscard]] Proxy& proxy() { return proxy_; }

  // A target with all of its pods, each at `load` percent of its requests.
  Workload Deploy(const std::string& name, int replicas, double load,
                  const std::string& kind = "Deployment");

  // The same, under a native HPA that aims at 50 percent.
  Workload Autoscaled(const std::string& name, int replicas, double load);

  // Starts ballast on this test's namespace, for both object kinds, with a sync period of 1 s, no
  // scale-down window and no Lease. `flags` override these. Launch names no kubeconfig.
  Ballast& Launch(const Arguments& flags, const Variables& variables = {});
  Ballast& Start(const Arguments& flags = {}, const Variables& variables = {});
  Ballast& StartBehindProxy(const Arguments& flags = {});

  // Waits for a reconcile that found the metrics.
  static void AwaitActive(const Workload& workload);

  // Publishes a load and waits for a reconcile that reports it.
  static void AwaitReconcileAt(Workload& workload, int load);

 private:
  std::string ns_;
  Proxy proxy_;
};

// For tests that hold for a native HPA and an Autoscaler alike. The parameter is the kind.
class BothKindsTest : public ClusterTest, public testing::WithParamInterface<const char*> {};

#define FOR_BOTH_KINDS(suite)                                                   \
  INSTANTIATE_TEST_SUITE_P(Kind, suite, testing::Values(kNativeKind, kOwnKind), \
                           [](const auto& test) { return std::string(test.param); })

}  // namespace ballast::test
