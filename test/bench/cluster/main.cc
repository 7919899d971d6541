#include <fmt/format.h>
#include <gflags/gflags.h>

#include <sstream>

#include "test/bench/cluster/trial.h"
#include "test/support/program.h"

DEFINE_string(scenarios, "",
              "Run ballast alone on these, separated by commas, or on `all`, and print a line for "
              "each. By default it is compared with the stock controller on hpas-2000");
DEFINE_bool(list, false, "Print the names of the scenarios");
DEFINE_bool(stock, false, "With --scenarios: measure the stock controller too");
DEFINE_uint32(hpas, 0, "The number of workloads, in place of the scenario's");
DEFINE_uint32(pods, 0, "The pods of each workload, in place of the scenario's");
DEFINE_uint32(namespaces, 0, "The number of namespaces, in place of the scenario's");
DEFINE_uint32(settle, 15, "Seconds between the first reconcile and the window");
DEFINE_uint32(window, 60, "Seconds over which costs are measured; best a multiple of 15");
DEFINE_uint32(waves, 5, "Waves of surges after the window, 18 s apart");
DEFINE_string(ballast_flags, "", "More flags for ballast, separated by spaces");

namespace ballast::test {
namespace {

Arguments SplitAt(char separator, const std::string& text) {
  Arguments parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

Scenario Resized(Scenario scenario) {
  Shape& shape = scenario.shape;
  if (FLAGS_hpas > 0) shape.workloads = static_cast<int>(FLAGS_hpas);
  if (FLAGS_pods > 0) shape.pods = static_cast<int>(FLAGS_pods);
  if (FLAGS_namespaces > 0) shape.namespaces = static_cast<int>(FLAGS_namespaces);
  shape.namespaces = std::min(shape.namespaces, shape.workloads);
  return scenario;
}

std::vector<Scenario> ChosenScenarios() {
  std::vector<Scenario> all = Scenarios();
  if (FLAGS_scenarios == "all") return all;
  std::vector<Scenario> chosen;
  for (const std::string& name : SplitAt(',', FLAGS_scenarios)) {
    const auto found = std::ranges::find(all, name, &Scenario::name);
    if (found == all.end()) throw std::invalid_argument("no scenario " + name + "; see --list");
    chosen.push_back(*found);
  }
  return chosen;
}

Figures MeasureAndPrint(Controller controller, const Scenario& scenario) {
  const Plan plan = {FLAGS_settle * 1s, std::max(FLAGS_window, 1U) * 1s,
                     static_cast<int>(FLAGS_waves), SplitAt(' ', FLAGS_ballast_flags)};
  Figures figures = Measure(controller, scenario, plan);
  const std::string reactions =
      plan.waves == 0 ? ""
                      : fmt::format(" reaction_p50_s={:.2f} reaction_p99_s={:.2f} missed={}",
                                    figures.reaction_p50, figures.reaction_p99, figures.missed);
  Say(
      fmt::format("{:16} {:7} first_reconcile_s={:.1f} cpu_s_per_min={:.2f} peak_mib={:.1f} "
                  "requests_per_min={:.0f} "
                  "server_cpu_s_per_min={:.1f}{} scaled_wrongly={} {}",
                  scenario.name, controller == Controller::kStock ? "stock" : "ballast",
                  figures.first_reconcile, figures.cpu, figures.peak_mebibytes, figures.requests,
                  figures.server_cpu, reactions, figures.scaled_wrongly, figures.remark));
  return figures;
}

void PrintTable(const Shape& shape, const Figures& stock, const Figures& ours) {
  Say(fmt::format(
      "\n| {:<34} | Tuned stock |     Ballast |  Ratio |\n|{:-<36}|{:->13}|{:->13}|{:->8}|",
      fmt::format("{} HPAs, {} pods", shape.workloads, shape.workloads * shape.pods), "", ":", ":",
      ":"));
  const auto row = [&](const char* title, double Figures::*figure, int digits, const char* unit) {
    const auto cell = [&](const Figures& each) {
      return fmt::format("{:.{}f}{}", each.*figure, digits, unit);
    };
    if (ours.*figure <= 0) return;  // Not measured.
    Say(fmt::format("| {:<34} | {:>11} | {:>11} | {:5.1f}x |", title, cell(stock), cell(ours),
                    stock.*figure / ours.*figure));
  };
  row("Reaction to a new reading, p99", &Figures::reaction_p99, 2, " s");
  row("Own CPU a minute", &Figures::cpu, 2, " s");
  row("Peak memory", &Figures::peak_mebibytes, 0, " MiB");
  row("API requests a minute", &Figures::requests, 0, "");
  row("apiserver and etcd CPU a minute", &Figures::server_cpu, 1, " s");
  row("Start to a status on every HPA", &Figures::first_reconcile, 1, " s");
}

int Benchmark() {
  if (FLAGS_list) {
    for (const Scenario& scenario : Scenarios()) Say(scenario.name);
    return 0;
  }
  const bool compare = FLAGS_scenarios.empty();
  int mistakes = 0;
  for (const Scenario& chosen : compare ? std::vector{Scenarios().front()} : ChosenScenarios()) {
    const Scenario scenario = Resized(chosen);
    const bool stock_too =
        compare || (FLAGS_stock && scenario.shape.autoscaler_kind == kNativeKind);
    const Figures stock = stock_too ? MeasureAndPrint(Controller::kStock, scenario) : Figures();
    const Figures ours = MeasureAndPrint(Controller::kBallast, scenario);
    if (compare) PrintTable(scenario.shape, stock, ours);
    mistakes += ours.missed + ours.scaled_wrongly;
  }
  return mistakes == 0 ? 0 : 1;
}

}  // namespace
}  // namespace ballast::test

int main(int argc, char** argv) {
  return ballast::test::RunProgram(
      argc, argv, "measures ballast, and the stock controller, on a local control plane",
      ballast::test::Benchmark);
}
