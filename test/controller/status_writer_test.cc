#include "controller/status_writer.h"

#include "test/controller/fixture.h"

namespace ballast::controller {
namespace {

// Its status differs by `drift` from each Set until a write succeeds.
class NamedStatus final : public StatusWriter {
 public:
  NamedStatus(StatusQueue& queue, std::string name)
      : StatusWriter(queue, "shop"), name_(std::move(name)) {}

  void Set(std::optional<double> drift) {
    difference_ = {drift};
    Publish();
  }

 private:
  std::optional<Difference> Compare() override { return difference_; }
  kube::Request TakePatch() override { return PatchOf({"", "v1", "things"}, "", name_, "{}"); }
  void OnReply(const kube::JsonReply& reply) override {
    if (reply) difference_.reset();
  }

  std::string name_;
  std::optional<Difference> difference_;
};

class StatusWriterTest : public testing::Test {
 protected:
  NamedStatus& Add(const std::string& name) { return writers_.emplace_back(queue_, name); }

  // Answers every request that is out after that time, and returns their objects' names.
  Lines Answer(Duration after, int status = 200) {
    loop_.Run(after);
    Lines names;
    while (!transport_.Untaken().empty()) {
      const test::ExchangePtr exchange = transport_.Take();
      const std::string path =
          exchange->request.target.substr(std::string_view("/api/v1/things/").size());
      names.push_back(path.substr(0, path.find('/')));
      exchange->Reply(status);
    }
    return names;
  }

 private:
  test::ManualLoop loop_;
  test::ScriptedTransport transport_;
  std::unique_ptr<kube::Client> client_ = test::NewClient(loop_, transport_);
  StatusQueue queue_{*client_, 0.5};
  std::list<NamedStatus> writers_;
};

TEST_F(StatusWriterTest, UrgentWritesGoAtOnceAndRefreshesByDriftWithinTheBudget) {
  Add("slight").Set(0.1);
  Add("large").Set(0.9);
  Add("medium").Set(0.5);
  Add("urgent").Set(std::nullopt);
  EXPECT_THAT(Answer(0s), testing::UnorderedElementsAre("urgent", "large"));
  EXPECT_EQ(Answer(1900ms), Lines{});
  EXPECT_EQ(Answer(200ms), Lines{"medium"});
  EXPECT_EQ(Answer(2s), Lines{"slight"});
}

TEST_F(StatusWriterTest, KeepsEightInFlight) {
  for (int i = 0; i < 10; ++i) Add(std::to_string(i)).Set(std::nullopt);
  EXPECT_EQ(Answer(0s).size(), 8);
  EXPECT_EQ(Answer(0s), (Lines{"8", "9"}));
}

TEST_F(StatusWriterTest, RetriesWithBackOffUnlessTheObjectIsGone) {
  Add("web").Set(std::nullopt);
  EXPECT_EQ(Answer(0s, 409), Lines{"web"});
  EXPECT_EQ(Answer(240ms), Lines{});
  EXPECT_EQ(Answer(260ms, 404), Lines{"web"});
  Add("other").Set(std::nullopt);
  EXPECT_EQ(Answer(9s), Lines{"other"});
}

TEST_F(StatusWriterTest, AWithdrawnWriteIsNotSent) {
  NamedStatus& withdrawn = Add("withdrawn");
  withdrawn.Set(std::nullopt);
  Add("kept").Set(std::nullopt);
  withdrawn.Withdraw();
  EXPECT_EQ(Answer(0s), Lines{"kept"});
}

}  // namespace
}  // namespace ballast::controller
