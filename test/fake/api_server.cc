#include "test/fake/api_server.h"

#include <fmt/format.h>

#include <sstream>

namespace ballast::test {
namespace {

constexpr std::size_t kMaxRememberedChanges = 1000;

// The plural, then any name and subresource.
std::vector<std::string> ResourcePath(const std::string& target) {
  std::vector<std::string> parts;
  std::istringstream path(target.substr(1, target.find('?') - 1));
  for (std::string part; std::getline(path, part, '/');) parts.push_back(part);
  parts.erase(parts.begin(), parts.begin() + (parts[0] == "api" ? 2 : 3));
  if (parts.size() > 2 && parts[0] == "namespaces") parts.erase(parts.begin(), parts.begin() + 2);
  return parts;
}

// Empty if the path names none.
std::string NamespaceOf(const std::string& target) {
  const std::size_t marker = target.find("/namespaces/");
  if (marker == std::string::npos) return "";
  const std::size_t begin = target.find('/', marker + 1) + 1;
  return target.substr(begin, target.find('/', begin) - begin);
}

int NumberIn(const std::string& target, const std::string& parameter) {
  return std::stoi(target.substr(target.find(parameter + '=') + parameter.size() + 1));
}

std::string ScaleOf(const nlohmann::json& workload) {
  const std::string app = workload["spec"]["selector"]["matchLabels"]["app"];
  return nlohmann::json{
      {"metadata", workload["metadata"]},
      {"spec", {{"replicas", workload["spec"]["replicas"]}}},
      {"status", {{"replicas", workload["status"]["replicas"]}, {"selector", "app=" + app}}}}
      .dump();
}

}  // namespace

FakeApiServer::FakeApiServer(ManualLoop& loop, ScriptedTransport& transport) : loop_(loop) {
  transport.on_request = [this](const ExchangePtr& exchange) {
    const Fate chosen = fate(*exchange);
    if (!chosen.hang) After(chosen.delay, [this, exchange, chosen] { Receive(exchange, chosen); });
  };
}

void FakeApiServer::After(Duration delay, std::function<void()> work) {
  const auto position = std::make_shared<std::list<Timer>::iterator>();
  *position = timers_.emplace(timers_.end(), loop_, [this, position, work = std::move(work)] {
    timers_.erase(*position);
    work();
  });
  (*position)->FireAfter(delay);
}

void FakeApiServer::Receive(const ExchangePtr& exchange, const Fate& chosen) {
  const std::string& target = exchange->request.target;
  if (chosen.status != 0) return exchange->Reply(chosen.status, R"({"message": "injected"})");
  if (target == "/version") return exchange->Reply(200);
  if (target.contains("metrics.k8s.io/")) {
    const std::string body = serve_metrics(target);
    return exchange->Reply(body.empty() ? 404 : 200, body);
  }
  const std::vector<std::string> path = ResourcePath(target);
  if (target.contains("watch=true")) return StartWatch(exchange, path[0]);
  const auto [status, body] = Serve(*exchange, path);
  chosen.lose_reply ? exchange->Break() : exchange->Reply(status, body);
}

std::pair<int, std::string> FakeApiServer::Serve(const ScriptedExchange& exchange,
                                                 std::span<const std::string> path) {
  const std::string& method = exchange.request.method;
  const std::string& plural = path[0];
  std::map<std::string, Json>& objects = objects_[plural];
  const std::string ns = NamespaceOf(exchange.request.target);
  if (method == "GET" && path.size() == 1) {
    Json items = Json::array();
    for (const auto& [name, object] : objects) {
      if (ns.empty() || object["metadata"]["namespace"] == ns) items.push_back(object);
    }
    return {200,
            Json{{"metadata", {{"resourceVersion", std::to_string(version_)}}}, {"items", items}}
                .dump()};
  }

  const Json body = method == "GET" ? Json() : Json::parse(exchange.request.body);
  if (plural == "events") {  // Not stored, since a long run makes very many.
    if (on_write) on_write(exchange.line(), body);
    return {201, "{}"};
  }
  const std::string name =
      (ns.empty() || ns == "default" ? "" : ns + '/') +
      (path.size() > 1 ? path[1] : body["metadata"]["name"].get<std::string>());
  const std::string subresource = path.size() > 2 ? path[2] : "";
  if (path.size() == 1 && objects.contains(name)) return {409, R"({"message": "it exists"})"};
  if (path.size() > 1 && !objects.contains(name)) return {404, R"({"message": "not found"})"};
  if (subresource == "eviction") {
    Delete(plural, name);
    return {201, "{}"};
  }
  if (method != "GET") {
    const std::string expected = body["metadata"].value("resourceVersion", "");
    if (!expected.empty() && expected != objects[name]["metadata"].value("resourceVersion", ""))
      return {409, R"({"message": "the object has been modified"})"};
    Apply(plural, name, body);
    if (on_write) on_write(exchange.line(), objects[name]);
  }
  return {200, subresource == "scale" ? ScaleOf(objects[name]) : objects[name].dump()};
}

void FakeApiServer::Apply(const std::string& plural, const std::string& name, const Json& patch) {
  Json& object = objects_[plural][name];
  const bool is_new = object.is_null();
  if (is_new) {
    const std::size_t slash = name.find('/');
    object["metadata"] = {{"name", name.substr(slash + 1)},
                          {"uid", fmt::format("uid-{}", ++objects_made_)},
                          {"generation", 0},
                          {"creationTimestamp", FormatTimestamp(loop_.system_time())}};
    if (plural != "nodes")
      object["metadata"]["namespace"] =
          slash == std::string::npos ? "default" : name.substr(0, slash);
  }
  const Json old_spec = object["spec"];
  object.merge_patch(patch);
  Json& generation = object["metadata"]["generation"];
  if (object["spec"] != old_spec) generation = generation.get<int>() + 1;
  Record(is_new ? "ADDED" : "MODIFIED", plural, object);
}

void FakeApiServer::Delete(const std::string& plural, const std::string& name) {
  Record("DELETED", plural, objects_.at(plural).at(name));
  objects_[plural].erase(name);
}

void FakeApiServer::Record(const char* type, const std::string& plural, Json& object) {
  object["metadata"]["resourceVersion"] = std::to_string(++version_);
  changes_.push_back({version_, plural, object["metadata"].value("namespace", ""),
                      fmt::format("{{\"type\":\"{}\",\"object\":{}}}\n", type, object.dump())});
  if (changes_.size() > kMaxRememberedChanges) {
    forgotten_version_ = changes_.front().version;
    changes_.pop_front();
  }
  flush_timer_.FireBy(loop_.now() + watch_lag);
}

void FakeApiServer::StartWatch(const ExchangePtr& exchange, const std::string& plural) {
  const int from = NumberIn(exchange->request.target, "resourceVersion");
  if (from < forgotten_version_) return exchange->Reply(410);
  exchange->Open();
  watches_.push_back({exchange, plural, NamespaceOf(exchange->request.target), from});
  flush_timer_.FireBy(loop_.now() + watch_lag);
  After(std::chrono::seconds{NumberIn(exchange->request.target, "timeoutSeconds")},
        [this, exchange, from] {
          FlushWatches();
          if (from > version_) return exchange->End();
          exchange->Send(fmt::format(
              R"({{"type":"BOOKMARK","object":{{"metadata":{{"resourceVersion":"{}"}}}}}})"
              "\n",
              version_));
          exchange->End();
        });
}

void FakeApiServer::FlushWatches() {
  std::erase_if(watches_, [](const Watch& watch) { return !watch.exchange->open(); });
  for (Watch& watch : watches_) {
    const int sent = std::exchange(watch.sent_version, std::max(watch.sent_version, version_));
    for (auto each = std::ranges::upper_bound(changes_, sent, {}, &Change::version);
         each != changes_.end(); ++each) {
      if (each->plural == watch.plural && (watch.ns.empty() || each->ns == watch.ns))
        watch.exchange->Send(each->event);
    }
  }
}

void FakeApiServer::RewindVersions() {
  DropWatches();
  changes_.clear();
  version_ = 1;
  for (auto& [plural, objects] : objects_) {
    for (auto& [name, object] : objects)
      object["metadata"]["resourceVersion"] = std::to_string(++version_);
  }
  forgotten_version_ = version_;
}

void FakeApiServer::DropWatches() {
  for (const Watch& watch : watches_) watch.exchange->Break();
}

}  // namespace ballast::test
