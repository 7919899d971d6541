#pragma once

#include <nlohmann/json_fwd.hpp>

#include "api/status.h"
#include "encoding/json_view.h"
#include "kube/client.h"

namespace ballast::kube {

// What writing the status of one of our own kinds needs to know of the stored object.
struct StoredStatus {
  std::string uid;
  std::int64_t generation = 0;
  Conditions conditions;
  std::string json;
};
[[nodiscard]] StoredStatus DecodeStoredStatus(JsonView object);

// Keeps the status of one object as its owner last stated it, one request at a time. After a
// failure, the next Publish tries again. Loop only.
class StatusPatcher {
 public:
  StatusPatcher(Client& client, const Resource& resource, std::string_view ns,
                std::string_view name);

  // `status` must hold every field that it has ever held, because it is merged into what is stored.
  void Publish(const StoredStatus& stored, const nlohmann::json& status);

 private:
  void Send();

  Client& client_;
  std::string resource_;
  std::string path_;
  std::string wanted_;
  std::string last_error_;
  Call call_;
};

}  // namespace ballast::kube
