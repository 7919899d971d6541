#pragma once

#include <nlohmann/json.hpp>

#include "replay/sweep.h"

// The autoscaler of `ballast replay`, in and out of YAML.
namespace ballast::cmd {

struct Manifest {
  std::string name;
  AutoscalerSpec spec;
  nlohmann::json written;  // The spec in the form of autoscaling/v2, without defaults.
};

// Finds the one HPA or Autoscaler among a file's documents and lists, or the one called `name`. No
// API server has checked it, so a field that one would refuse is refused here.
Result<Manifest> ParseManifest(const std::string& text, const std::string& name);

// The spec's `metrics` and `behavior` under the knobs, as YAML to paste in their place.
[[nodiscard]] std::string TunedYaml(const Manifest& manifest,
                                    const replay::SweepParameters& parameters, double pod_capacity);

}  // namespace ballast::cmd
