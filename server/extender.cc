#include "server/extender.h"

#include <nlohmann/json.hpp>

#include "encoding/json.h"
#include "kube/codec/pod.h"
#include "rebalancer/extender.h"

namespace ballast::server {
namespace {

using rebalancer::Admission;
using NodeNames = std::vector<std::string_view>;

nlohmann::json Filter(const rebalancer::NodeLoadSnapshot* loads, const Pod& pod,
                      const NodeNames& nodes) {
  constexpr auto kRefusals =
      std::to_array<const char*>({"", "node is short of memory", "node has no measured headroom",
                                  "another node is set aside for this pod"});
  const std::vector<Admission> admissions = loads != nullptr
                                                ? FilterNodes(*loads, pod, nodes)
                                                : std::vector(nodes.size(), Admission::kAdmitted);
  nlohmann::json admitted = nlohmann::json::array();
  nlohmann::json refused = nlohmann::json::object();
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (admissions[i] == Admission::kAdmitted) {
      admitted.push_back(nodes[i]);
    } else {
      refused[std::string(nodes[i])] = kRefusals.at(static_cast<std::size_t>(admissions[i]));
    }
  }
  // Unresolvable, because preempting pods there would not change the answer.
  return {{"NodeNames", std::move(admitted)}, {"FailedAndUnresolvableNodes", std::move(refused)}};
}

nlohmann::json Prioritize(const rebalancer::NodeLoadSnapshot* loads, const Pod& pod,
                          const NodeNames& nodes) {
  nlohmann::json hosts = nlohmann::json::array();
  if (loads == nullptr) return hosts;
  const std::vector<int> scores = PrioritizeNodes(*loads, pod, nodes);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    nlohmann::json& host = hosts.emplace_back();
    host["Host"] = nodes[i];
    host["Score"] = scores[i];
  }
  return hosts;
}

}  // namespace

http::Response ServeExtender(const rebalancer::NodeLoadSnapshot* loads,
                             const http::IncomingRequest& request) {
  const bool filters = request.path == "/filter";
  if (!filters && request.path != "/prioritize") return {404, "try /filter or /prioritize\n"};
  if (request.method != "POST") return {405, "only POST is served\n"};
  const Result<JsonDocument> call = JsonDocument::Parse(request.body);
  if (!call) return {400, call.error().message + '\n'};
  const JsonView arguments = call->root();
  if (!arguments["Pod"].IsObject()) return {400, "the request has no Pod\n"};
  if (!arguments["NodeNames"])
    return {
        400,
        "the request has no NodeNames: set nodeCacheCapable in the scheduler's configuration\n"};

  NodeNames nodes;
  for (const JsonView each : arguments["NodeNames"].Items()) nodes.push_back(each.Text());
  const Pod pod = kube::PodDecoder().Decode(arguments["Pod"]);
  return {200, Serialize(filters ? Filter(loads, pod, nodes) : Prioritize(loads, pod, nodes)),
          "application/json"};
}

}  // namespace ballast::server
