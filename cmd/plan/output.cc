#include "cmd/plan/output.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "controller/rebalancer/reports.h"
#include "encoding/json.h"

namespace ballast::cmd {
namespace {

using rebalancer::NodeClass;
using rebalancer::NodeReport;
using scheduling::Load;

constexpr int kBarWidth = 20;

double PercentOf(const NodeReport& node, Load load, scheduling::Resource resource) {
  const double whole = node.load.allocatable[resource];
  return whole > 0 ? 100 * load[resource] / whole : 0;
}

// `#` stays, `-` leaves and `+` arrives.
std::string Bar(const NodeReport& node, scheduling::Resource resource) {
  const double before = PercentOf(node, node.load.measured, resource);
  const double after = PercentOf(node, node.after, resource);
  const auto cells = [](double percent) {
    return std::lround(std::clamp(percent, 0.0, 100.0) * kBarWidth / 100);
  };
  std::string bar(cells(std::min(before, after)), '#');
  bar.resize(cells(std::max(before, after)), after < before ? '-' : '+');
  const bool changes = std::lround(before) != std::lround(after);
  return fmt::format("[{:.<{}}] {:3.0f}%{:8}", bar, kBarWidth, before,
                     changes ? fmt::format(" -> {:.0f}%", after) : "");
}

std::string MoveLines(const char* title, const std::vector<rebalancer::Move>& moves) {
  if (moves.empty()) return "";
  std::string text = fmt::format("\n{}:\n", title);
  for (const rebalancer::Move& move : moves) {
    text += fmt::format(
        "  {}/{}  {} -> {}  ({:.0f}m CPU, {:.0f}Mi; {})\n", move.ns, move.pod.name,
        move.pod.placement->node_name, move.destination.empty() ? "nowhere" : move.destination,
        move.usage.cpu, move.usage.memory / 1000 / (1 << 20),
        move.cause == rebalancer::Cause::kHighLoad ? "high load" : "memory pressure");
  }
  return text;
}

nlohmann::json PercentsOf(const NodeReport& node, Load load) {
  const auto rounded = [&](scheduling::Resource resource) {
    return std::round(10 * PercentOf(node, load, resource)) / 10;
  };
  return {{"cpuPercent", rounded(scheduling::Resource::kCpu)},
          {"memoryPercent", rounded(scheduling::Resource::kMemory)}};
}

}  // namespace

std::string PlanAsText(const rebalancer::Plan& plan) {
  std::size_t width = 4;
  for (const NodeReport& node : plan.nodes) width = std::max(width, node.name.size());
  std::string text = fmt::format("{:{}}  {:10}  {:35}  MEMORY\n", "NODE", width, "CLASS", "CPU");
  std::string still_overloaded;
  for (const NodeReport& node : plan.nodes) {
    text += fmt::format("{:{}}  {:10}", node.name, width, NameOf(node.load.node_class));
    for (const scheduling::Resource resource : scheduling::kResources) {
      if (node.load.node_class != NodeClass::kUnmeasured) text += "  " + Bar(node, resource);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
    if (node.still_overloaded)
      still_overloaded +=
          fmt::format("  {}  {}\n", node.name, controller::DescribeSkipReasons(node));
  }
  text += MoveLines("Moves", plan.moves) + MoveLines("Then, as those land", plan.later);
  if (plan.moves.empty() && plan.later.empty()) text += "\nNo pod would move.\n";
  if (!still_overloaded.empty()) text += "\nCannot be relieved:\n" + still_overloaded;
  return text;
}

std::string PlanAsJson(const rebalancer::Plan& plan) {
  nlohmann::json report = {{"nodes", nlohmann::json::array()}, {"moves", nlohmann::json::array()}};
  for (const NodeReport& node : plan.nodes) {
    nlohmann::json& entry = report["nodes"].emplace_back();
    entry = {{"name", node.name},
             {"class", NameOf(node.load.node_class)},
             {"unhelped", node.still_overloaded}};
    if (node.load.node_class == NodeClass::kUnmeasured) continue;
    entry["before"] = PercentsOf(node, node.load.measured);
    entry["after"] = PercentsOf(node, node.after);
    for (const auto& [reason, pods] : node.skip_reasons)
      entry["obstacles"][std::string(Describe(reason).name)] = pods;
  }
  for (const auto* moves : {&plan.moves, &plan.later}) {
    for (const rebalancer::Move& move : *moves) {
      report["moves"].push_back({{"namespace", move.ns},
                                 {"pod", move.pod.name},
                                 {"source", move.pod.placement->node_name},
                                 {"destination", move.destination},
                                 {"reason", NameOf(move.cause)},
                                 {"immediate", moves == &plan.moves}});
    }
  }
  return Serialize(report) + '\n';
}

}  // namespace ballast::cmd
