#pragma once

#include <gmock/gmock.h>

#include "test/controller/process.h"

namespace ballast::controller {

using std::chrono_literals::operator""min;
using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;
using Fate = test::FakeApiServer::Fate;
using Json = nlohmann::json;
using Lines = std::vector<std::string>;

// A Deployment "web" of four pods, and a ballast that has no scale-down window and no Lease.
class ControllerTest : public testing::Test, protected FakeCluster {
 protected:
  ControllerTest() {
    options.autoscalers = {.settings = {.downscale_window = {}}, .native = true};
    workloads.Deploy("web", 4);
    server.on_write = [this](const std::string& line, const Json& object) {
      if (line.ends_with("/scale")) {
        writes.push_back("scale " + object["spec"]["replicas"].dump());
      } else if (line.ends_with("/status")) {
        writes.emplace_back(object.dump().contains("unconfirmed") ? "intent" : "status");
      } else if (object.contains("reason")) {
        events.push_back(object["reason"]);
      }
    };
  }

  // Runs it until it has settled, and forgets what it wrote meanwhile.
  void Start(kube::RateLimit limit = {}) {
    process.emplace(loop, transport, options, limit);
    loop.Run(10s);
    writes.clear();
  }

  void Autoscale(const Json& more = Json::object(), const char* plural = "autoscalers",
                 const char* name = "web") {
    Json spec = test::FakeWorkloads::Spec("web");
    spec.merge_patch(more);
    server.Apply(plural, name, {{"spec", spec}});
  }

  // From now on, this happens to each request whose line has both parts.
  void Inject(const std::string& method, const std::string& part, Fate fate) {
    server.fate = [=, earlier = server.fate](const test::ScriptedExchange& exchange) {
      const std::string line = exchange.line();
      return line.starts_with(method) && line.contains(part) ? fate : earlier(exchange);
    };
  }
  void Heal() {
    server.fate = [](const auto& /*exchange*/) { return Fate{}; };
  }

  // For a test that something does not happen: lets time pass, and fails unless autoscalers were
  // reconciled in it.
  void RunReconciles(Duration time = 1min) {
    const int before = process->reconciles();
    loop.Run(time);
    EXPECT_GE(process->reconciles(), before + 2);
  }

  [[nodiscard]] Json Status(const char* plural = "autoscalers", const char* name = "web") const {
    return server.Get(plural, name).value("status", Json::object());
  }
  [[nodiscard]] std::string Reason(std::string_view type, const char* plural = "autoscalers",
                                   const char* name = "web") const {
    for (const Json& condition : Status(plural, name).value("conditions", Json())) {
      if (condition["type"] == type) return condition["reason"];
    }
    return "";
  }
  [[nodiscard]] Lines ScaleWrites() const {
    Lines lines = writes;
    std::erase_if(lines, [](const std::string& each) { return !each.starts_with("scale"); });
    return lines;
  }

  Manager::Options options;
  Lines writes;
  Lines events;
  std::optional<Process> process;
};

}  // namespace ballast::controller
