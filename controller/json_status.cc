#include "controller/json_status.h"

#include <glog/logging.h>

#include <nlohmann/json.hpp>

#include "encoding/json.h"

namespace ballast::controller {

void JsonStatus::Set(const kube::StoredStatus& stored, const nlohmann::json& status) {
  std::string patch = Serialize({{"metadata", {{"uid", stored.uid}}}, {"status", status}});
  const bool repeated = request_.body == patch;
  if (repeated && busy()) return;
  // Otherwise what is stored may be about to give way to an earlier write of ours.
  const bool settled = repeated || request_.body.empty();
  // Not `!=`, which is false too if there is no stored status to parse.
  unwritten_ = !(settled && nlohmann::json::parse(stored.json, nullptr, false) == status);
  if (unwritten_) request_.body = std::move(patch);
  Publish();
}

std::optional<StatusWriter::Difference> JsonStatus::Compare() {
  return unwritten_ ? std::optional(Difference{}) : std::nullopt;
}

kube::Request JsonStatus::TakePatch() {
  unwritten_ = false;
  return request_;
}

void JsonStatus::OnReply(const kube::JsonReply& reply) {
  unwritten_ |= !reply;
  const std::string error = reply ? "" : reply.error().message;
  LOG_IF(WARNING, std::exchange(last_error_, error) != error && !reply)
      << "cannot write " << request_.path << ": " << error;
}

}  // namespace ballast::controller
