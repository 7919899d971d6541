#pragma once

#include <chrono>
#include <string>

#include "test/bench/cluster/scenarios.h"
#include "test/support/process.h"

namespace ballast::test {

// The stock controller is tuned: its client limits are lifted and it has 50 workers.
enum class Controller { kStock, kBallast };

struct Plan {
  std::chrono::seconds settle;  // From when every autoscaler has a status to the window.
  std::chrono::seconds window;  // Over which costs are measured.
  int waves = 0;                // How many waves of surges follow the window.
  Arguments ballast_flags;
};

// Times are in seconds, and costs are for a minute.
struct Figures {
  double first_reconcile = 0;  // From the start to a status with metrics on every autoscaler.
  double cpu = 0;
  double server_cpu = 0;
  double requests = 0;
  double peak_mebibytes = 0;
  double reaction_p50 = 0;  // From a surge being readable to its new count being seen.
  double reaction_p99 = 0;
  int missed = 0;          // Surges that changed no count.
  int scaled_wrongly = 0;  // Changes of count without a surge.
  std::string remark;      // What only this scenario measures.
};

// Runs one controller on a fresh copy of the scenario's cluster.
[[nodiscard]] Figures Measure(Controller controller, const Scenario& scenario, const Plan& plan);

}  // namespace ballast::test
