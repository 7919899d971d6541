#pragma once

#include <memory>
#include <optional>
#include <string>

#include "test/support/api_client.h"
#include "test/support/certificates.h"
#include "test/support/process.h"

namespace ballast::test {

// The all-powerful user as which the stock controller manager and scheduler run.
inline constexpr const char* kStockUser = "stock";

struct ClusterOptions {
  std::optional<Path> etcd_data;  // A folder from SaveData to start from.
  Arguments audited_users;        // Whose requests RequestsAudited counts.
};

// A kubeconfig with one context, whose `cluster` and `user` entries are the ones given.
[[nodiscard]] Json Kubeconfig(const Json& cluster, const Json& user);

// A real etcd and kube-apiserver on loopback, with RBAC, and with no controllers until asked.
class Cluster {
 public:
  explicit Cluster(const ClusterOptions& options = {});

  // Acts as an administrator.
  [[nodiscard]] ApiClient& api() { return api_; }
  [[nodiscard]] const Path& admin_kubeconfig() const { return admin_kubeconfig_; }
  std::string Kubectl(const Arguments& arguments);

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] int etcd_port() const { return etcd_port_; }
  [[nodiscard]] const TemporaryDirectory& directory() const { return directory_; }
  [[nodiscard]] const KeyPair& serving_identity() const { return serving_identity_; }

  // Signs the server's certificate. The server takes a client certificate from it as the user in
  // its Common Name.
  [[nodiscard]] const Authority& authority() const { return authority_; }

  // A kubeconfig's `cluster` entry for this server, or for a proxy of it at `url`.
  [[nodiscard]] Json Endpoint(const std::string& url = "") const;
  [[nodiscard]] Path WriteKubeconfig(const std::string& token, const std::string& url = "") const;

  // A new token of a service account, which is created if need be.
  std::string TokenFor(const std::string& ns, const std::string& account);

  // Makes `rules` all that the service account may do, cluster-wide, beyond other bindings.
  void Grant(const std::string& ns, const std::string& account, const Json& rules);

  // Applies a file or folder of manifests, and waits until every CRD is served.
  void Apply(const Path& manifests);
  void AwaitCustomResources();

  void KillApiServer() { api_server_.reset(); }
  void StartApiServer();

  // `controllers` is the value of --controllers. Each runs for as long as the result lives.
  [[nodiscard]] std::unique_ptr<Process> StartControllerManager(const std::string& controllers,
                                                                const Arguments& flags = {});
  [[nodiscard]] std::unique_ptr<Process> StartScheduler(const Arguments& flags = {});

  [[nodiscard]] double CpuSeconds() const;  // Of etcd and the API server together.
  [[nodiscard]] std::int64_t RequestsAudited() const;
  // Whether the server has run any request under that FlowSchema, at that priority.
  [[nodiscard]] bool HasDispatched(const std::string& flow_schema,
                                   const std::string& priority_level);

  // The first goes on serving. The second restarts both servers, as a restore of etcd takes.
  void BackUp(const Path& folder);
  void Restore(const Path& folder);

  // Stops the cluster for good, and copies its contents to `folder`.
  void SaveData(const Path& folder);

 private:
  void StartEtcd(const ClusterOptions& options);
  std::unique_ptr<Process> Start(const std::string& program, const Arguments& flags);
  std::unique_ptr<Process> StartComponent(const std::string& program, const Arguments& flags);

  TemporaryDirectory directory_;
  Authority authority_;
  KeyPair serving_identity_ = authority_.Issue("kube-apiserver", kLoopbackNames);
  int port_ = ReservePort();
  int etcd_port_ = ReservePort();
  std::string admin_token_;
  std::string stock_token_;
  Path admin_kubeconfig_;
  Arguments api_server_flags_;
  ApiClient api_;
  std::unique_ptr<Process> etcd_;
  std::unique_ptr<Process> api_server_;
};

// The stock controllers that turn a Deployment into pods, and the one that ballast replaces.
inline constexpr const char* kWorkloadControllers = "deployment-controller,replicaset-controller";
inline constexpr const char* kStockAutoscaler = "horizontal-pod-autoscaler-controller";

}  // namespace ballast::test
