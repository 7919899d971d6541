#pragma once

#include <fmt/format.h>

#include "test/controller/process.h"

namespace ballast::controller {

// A tenant that makes trouble in the namespace "bad". Its objects go when this does.
class BadTenant {
 public:
  using Json = nlohmann::json;

  explicit BadTenant(test::FakeApiServer& server) : server_(server) {}
  BadTenant(const BadTenant&) = delete;
  ~BadTenant() {
    for (const auto& [plural, name] : objects_) server_.Delete(plural, name);
  }

  // Autoscalers "bad/w0" and so on, which want to scale, behind a webhook that never answers.
  void HangWrites(int autoscalers) {
    for (int i = 0; i < autoscalers; ++i)
      AddAutoscaler(fmt::format("w{}", i), {{"minReplicas", 5}});
    Inject("PATCH /apis/apps/v1/namespaces/bad/", {.hang = true});
  }

  // Autoscalers "bad/q0" and so on, which ask for each of their metrics once a second.
  void Query(int autoscalers, int metrics, test::FakeApiServer::Fate fate) {
    for (int i = 0; i < autoscalers; ++i) {
      Json list;
      for (int m = 0; m < metrics; ++m)
        list.push_back(test::FakeWorkloads::Spec(fmt::format("m{}-{}", i, m), true)["metrics"][0]);
      AddAutoscaler(fmt::format("q{}", i),
                    {{"metrics", list}, {"tuning", {{"syncPeriodSeconds", 1}}}});
    }
    Inject("GET /apis/external.metrics.k8s.io/v1beta1/namespaces/bad/", fate);
  }

  // An HPA with more nesting than a parser takes, which claims that stock has written its status.
  void ForgeDeepManagedFields(Timestamp now) {
    Json fields = Json::array();
    for (int i = 0; i < 1100; ++i) {
      Json outer = Json::array();
      outer.push_back(std::move(fields));
      fields = std::move(outer);
    }
    Json entry = {{"manager", "kube-controller-manager"},
                  {"subresource", "status"},
                  {"time", FormatTimestamp(now)}};
    entry["fieldsV1"] = std::move(fields);
    Json hpa = {{"spec", test::FakeWorkloads::Spec("absent")}};
    hpa["metadata"]["managedFields"].push_back(std::move(entry));
    Add("horizontalpodautoscalers", "forged", hpa);
  }

  // It is six times its length once escaped.
  void AddHugePod() { Add("pods", "big", {{"spec", {{"text", std::string(1'450'000, '\x01')}}}}); }

  // Autoscalers in eight more namespaces, so that the caches widen, with slow lists.
  void WidenCaches() {
    for (int i = 0; i < 8; ++i)
      Add("autoscalers", "app", {{"spec", test::FakeWorkloads::Spec("app")}},
          fmt::format("team-{}", i));
    for (const std::string list :
         {"/api/v1/pods", "/apis/apps/v1/deployments", "/apis/apps/v1/replicasets"})
      Inject("GET " + list + "?limit", {.delay = std::chrono::seconds{12}});
  }

  // A Lease that claims every duty in the whole cluster.
  void ForgeLease(Timestamp now) {
    Announcement all;
    for (const Duty duty : kDuties) all.does.Set(duty);
    Add("leases", "ballast",
        {{"metadata", {{"annotations", {{kube::kDutiesAnnotation, EncodeAnnouncement(all)}}}}},
         {"spec",
          {{"holderIdentity", "forger"},
           {"leaseDurationSeconds", 3600},
           {"renewTime", FormatTimestamp(now)}}}});
  }

 private:
  void Add(const std::string& plural, const std::string& name, const Json& object,
           const std::string& ns = "bad") {
    server_.Apply(plural, objects_.emplace_back(plural, ns + '/' + name).second, object);
  }

  void AddAutoscaler(const std::string& name, const Json& more) {
    Add("deployments", name,
        {{"spec", {{"replicas", 2}, {"selector", {{"matchLabels", {{"app", name}}}}}}},
         {"status", {{"replicas", 2}}}});
    Json spec = test::FakeWorkloads::Spec(name, true);
    spec.update(more);
    Add("autoscalers", name, {{"spec", spec}});
  }

  void Inject(const std::string& beginning, test::FakeApiServer::Fate fate) {
    server_.fate = [=, earlier = server_.fate](const test::ScriptedExchange& exchange) {
      return exchange.line().starts_with(beginning) ? fate : earlier(exchange);
    };
  }

  test::FakeApiServer& server_;
  std::vector<std::pair<std::string, std::string>> objects_;
};

}  // namespace ballast::controller
