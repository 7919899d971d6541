#include "kube/codec/pod.h"

#include <charconv>
#include <string_view>

#include "kube/codec/object.h"

namespace ballast::kube {
namespace {

void DecodeDeletionCost(JsonView annotations, PodPlacement& pod) {
  const std::string_view text = annotations[kDeletionCost].Text();
  if (text.empty()) return;
  std::from_chars(text.begin(), text.end(), pod.deletion_cost.emplace());
  pod.deletion_cost_is_ours = text == annotations[kOwnDeletionCost].Text();
}

// The separators cannot occur in names, labels or quantities.
void AppendMembers(std::string& key, JsonView object) {
  for (const auto& [name, value] : object.Members()) {
    key.append(name).append("=");
    value.IsText() ? key += value.Text() : key += value.Dump();
    key += ',';
  }
  key += ';';
}

// `visit(container, role)`.
void ForEachContainer(JsonView spec, const auto& visit) {
  for (const JsonView each : spec["containers"].Items()) visit(each, Container::Role::kApplication);
  for (const JsonView each : spec["initContainers"].Items()) {
    visit(each, each["restartPolicy"].Text() == "Always" ? Container::Role::kSidecar
                                                         : Container::Role::kInit);
  }
}

Phase DecodePhase(std::string_view text) {
  if (text == "Running") return Phase::kRunning;
  if (text == "Pending") return Phase::kPending;
  if (text == "Succeeded") return Phase::kSucceeded;
  return text == "Failed" ? Phase::kFailed : Phase::kUnknown;
}

}  // namespace

PodResources DecodePodResources(JsonView spec) {
  PodResources resources{.pod_requests = DecodeResources(spec["resources"]["requests"]),
                         .overhead = DecodeResources(spec["overhead"]),
                         .pod_limits = DecodeResources(spec["resources"]["limits"])};
  ForEachContainer(spec, [&](JsonView container, Container::Role role) {
    resources.containers.push_back({container["name"].String(), role,
                                    DecodeResources(container["resources"]["requests"]),
                                    DecodeResources(container["resources"]["limits"])});
  });
  return resources;
}

std::shared_ptr<const PodIdentity> PodDecoder::InternIdentity(JsonView metadata) {
  const JsonView labels = metadata["labels"];
  const JsonView owner = ControllerOf(metadata);
  key_.clear();
  AppendMembers(key_, labels);
  key_.append(owner["name"].Text()).append("/").append(owner["uid"].Text());
  return identities_.Intern(key_, [&] {
    return PodIdentity{DecodeLabels(labels), DecodeOwner(owner)};
  });
}

std::shared_ptr<const PodResources> PodDecoder::InternResources(JsonView spec) {
  key_.clear();
  ForEachContainer(spec, [&](JsonView container, Container::Role role) {
    key_.append(container["name"].Text()).append(":") += static_cast<char>(role);
    AppendMembers(key_, container["resources"]["requests"]);
    AppendMembers(key_, container["resources"]["limits"]);
  });
  AppendMembers(key_, spec["resources"]["requests"]);
  AppendMembers(key_, spec["resources"]["limits"]);
  AppendMembers(key_, spec["overhead"]);
  return resources_.Intern(key_, [&] { return DecodePodResources(spec); });
}

Pod PodDecoder::Decode(JsonView pod) {
  const JsonView metadata = pod["metadata"];
  const JsonView status = pod["status"];
  Pod record{.name = metadata["name"].String(),
             .identity = InternIdentity(metadata),
             .resources = InternResources(pod["spec"])};
  record.start_time = ParseTimestamp(status["startTime"].Text());
  record.phase = DecodePhase(status["phase"].Text());
  record.terminating = static_cast<bool>(metadata["deletionTimestamp"]);
  for (const JsonView condition : status["conditions"].Items()) {
    record.unschedulable |=
        record.phase == Phase::kPending && condition["reason"].Text() == "Unschedulable";
    if (condition["type"].Text() != "Ready") continue;
    const std::string_view ready = condition["status"].Text();
    record.readiness = ready == "True"    ? Readiness::kTrue
                       : ready == "False" ? Readiness::kFalse
                                          : Readiness::kUnknown;
    record.readiness_changed =
        ParseTimestamp(condition["lastTransitionTime"].Text()).value_or(Timestamp{});
  }
  if (!keeps_scheduling_fields_) return record;
  PodPlacement& placement = record.placement.Edit();
  placement = {metadata["uid"].String(), pod["spec"]["nodeName"].String(), scheduling_.Decode(pod)};
  DecodeDeletionCost(metadata["annotations"], placement);
  return record;
}

}  // namespace ballast::kube
