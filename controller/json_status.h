#pragma once

#include <nlohmann/json_fwd.hpp>

#include "controller/status_writer.h"
#include "kube/codec/object.h"

namespace ballast::controller {

// The status of a Spread or a NodeSLO, which its reconciler states whole each time.
class JsonStatus final : public StatusWriter {
 public:
  JsonStatus(StatusQueue& queue, const kube::Resource& resource, std::string_view ns,
             std::string_view name)
      : StatusWriter(queue, ns), request_(PatchOf(resource, ns, name, "")) {}

  // `status` must hold every field that it has ever held, because it is merged into what is stored.
  void Set(const kube::StoredStatus& stored, const nlohmann::json& status);

 private:
  std::optional<Difference> Compare() override;
  kube::Request TakePatch() override;
  void OnReply(const kube::JsonReply& reply) override;

  kube::Request request_;  // With the latest patch.
  bool unwritten_ = false;
  std::string last_error_;
};

}  // namespace ballast::controller
