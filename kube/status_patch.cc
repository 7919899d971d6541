#include "kube/status_patch.h"

#include <glog/logging.h>

#include <nlohmann/json.hpp>

#include "encoding/yaml.h"
#include "kube/codec/object.h"

namespace ballast::kube {

StoredStatus DecodeStoredStatus(JsonView object) {
  return {object["metadata"]["uid"].String(), object["metadata"]["generation"].Int64().value_or(0),
          DecodeConditions(object["status"]["conditions"]), object["status"].Dump()};
}

StatusPatcher::StatusPatcher(Client& client, const Resource& resource, std::string_view ns,
                             std::string_view name)
    : client_(client),
      resource_(resource.Name() + "/status"),
      path_(resource.Path(ns, name) + "/status") {}

void StatusPatcher::Publish(const StoredStatus& stored, const nlohmann::json& status) {
  std::string patch = Serialize({{"metadata", {{"uid", stored.uid}}}, {"status", status}});
  // What is stored may be about to give way to an earlier write of ours.
  const bool settled = wanted_.empty() || wanted_ == patch;
  if (settled && nlohmann::json::parse(stored.json, nullptr, false) == status) return;
  wanted_ = std::move(patch);
  if (!call_) Send();
}

void StatusPatcher::Send() {
  call_ = client_.Send({Lane::kStatus, Method::kPatch, resource_, path_, wanted_},
                       [this, sent = wanted_](const Reply& reply) {
                         const bool outdated = sent != wanted_;
                         const std::string error = reply ? "" : reply.error().message;
                         LOG_IF(WARNING, !reply && error != last_error_)
                             << "cannot write " << path_ << ": " << error;
                         last_error_ = error;
                         call_.reset();
                         if (outdated) Send();
                       });
}

}  // namespace ballast::kube
