#pragma once

#include <list>
#include <map>
#include <nlohmann/json.hpp>

#include "test/fake/manual_loop.h"
#include "test/fake/scripted_transport.h"

namespace ballast::test {

// Just enough of an API server, on a manual loop, to run the controllers against: versions,
// watches, merge patches and the scale subresource. It is for testing our own logic. What
// a real server does is tested in test/e2e.
class FakeApiServer {
 public:
  using Json = nlohmann::json;

  // What happens to one request.
  struct Fate {
    Duration delay = std::chrono::milliseconds{2};  // Until it arrives, even if it is abandoned.
    int status = 0;                                 // If set, it is refused with this.
    bool lose_reply = false;                        // It takes effect, and the connection breaks.
    bool hang = false;                              // It has no effect and no answer.
  };

  FakeApiServer(ManualLoop& loop, ScriptedTransport& transport);

  // Creates the object, or merges into it. Outside "default", a name is written "namespace/name".
  void Apply(const std::string& plural, const std::string& name, const Json& patch);
  void Delete(const std::string& plural, const std::string& name);
  // Throws if it is absent.
  [[nodiscard]] const Json& Get(const std::string& plural, const std::string& name) const {
    return objects_.at(plural).at(name);
  }
  [[nodiscard]] const std::map<std::string, Json>& List(const std::string& plural) {
    return objects_[plural];
  }

  void DropWatches();
  // As a restore of etcd does, but with no change of the objects.
  void RewindVersions();
  [[nodiscard]] int version() const { return version_; }
  void After(Duration delay, std::function<void()> work);

  std::function<Fate(const ScriptedExchange&)> fate = [](const auto& /*exchange*/) {
    return Fate{};
  };
  // Answers the metrics APIs by path. An empty body is a 404.
  std::function<std::string(std::string_view path)> serve_metrics;
  // Follows each write that a client makes, by its line, with the object as it now is.
  std::function<void(const std::string& line, const Json& object)> on_write;
  Duration watch_lag = std::chrono::milliseconds{1};

 private:
  struct Change {
    int version;
    std::string plural;
    std::string ns;
    std::string event;
  };
  struct Watch {
    ExchangePtr exchange;
    std::string plural;
    std::string ns;
    int sent_version;
  };

  void Receive(const ExchangePtr& exchange, const Fate& chosen);
  std::pair<int, std::string> Serve(const ScriptedExchange& exchange,
                                    std::span<const std::string> path);
  void StartWatch(const ExchangePtr& exchange, const std::string& plural);
  void Record(const char* type, const std::string& plural, Json& object);
  void FlushWatches();

  ManualLoop& loop_;
  std::map<std::string, std::map<std::string, Json>> objects_;
  int version_ = 1;
  int objects_made_ = 0;
  int forgotten_version_ = 0;
  std::deque<Change> changes_;
  std::list<Watch> watches_;
  std::list<Timer> timers_;
  Timer flush_timer_{loop_, [this] { FlushWatches(); }};
};

}  // namespace ballast::test
