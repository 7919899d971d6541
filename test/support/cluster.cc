#include "test/support/cluster.h"

#include <fmt/format.h>

#include <csignal>
#include <fstream>
#include <random>

#include "test/support/objects.h"

namespace ballast::test {
namespace {

constexpr const char* kFeatureGates = "--feature-gates=HPAConfigurableTolerance=true";

// Other users of the machine can reach a loopback port too.
std::string RandomToken() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

Arguments AuditFlags(const TemporaryDirectory& directory, const Arguments& users) {
  if (users.empty()) return {};
  const Json policy = {{"apiVersion", "audit.k8s.io/v1"},
                       {"kind", "Policy"},
                       {"omitStages", {"ResponseStarted", "ResponseComplete"}},
                       {"rules", {{{"level", "Metadata"}, {"users", users}}}}};
  return {"--audit-policy-file=" + directory.Write("audit.json", policy.dump()).string(),
          "--audit-log-path=" + (directory.path() / "audit.log").string(),
          "--audit-log-maxsize=8192"};
}

}  // namespace

Json Kubeconfig(const Json& cluster, const Json& user) {
  const Json context = {{"cluster", "local"}, {"user", "local"}};
  return {{"apiVersion", "v1"},
          {"kind", "Config"},
          {"current-context", "local"},
          {"clusters", {{{"name", "local"}, {"cluster", cluster}}}},
          {"users", {{{"name", "local"}, {"user", user}}}},
          {"contexts", {{{"name", "local"}, {"context", context}}}}};
}

Cluster::Cluster(const ClusterOptions& options)
    : admin_token_(RandomToken()),
      stock_token_(RandomToken()),
      admin_kubeconfig_(WriteKubeconfig(admin_token_)),
      api_(port_, ClientTls(authority_.certificate()), admin_token_) {
  StartEtcd(options);
  const Path tokens = directory_.Write(
      "tokens.csv", fmt::format("{0},admin,admin,system:masters\n{1},{2},{2},system:masters\n",
                                admin_token_, stock_token_, kStockUser));
  const std::string certificate = serving_identity_.certificate;
  const std::string key = serving_identity_.key;
  api_server_flags_ =
      AuditFlags(directory_, options.audited_users) +
      Arguments{
          fmt::format("--etcd-servers=http://127.0.0.1:{}", etcd_port_),
          fmt::format("--secure-port={}", port_), "--bind-address=127.0.0.1",
          "--advertise-address=127.0.0.1",
          "--endpoint-reconciler-type=none",  // It rejects loopback.
          "--service-cluster-ip-range=127.1.0.0/24", "--tls-cert-file=" + certificate,
          "--tls-private-key-file=" + key, "--client-ca-file=" + authority_.certificate().string(),
          "--token-auth-file=" + tokens.string(), "--authorization-mode=RBAC",
          "--service-account-issuer=https://localhost", "--service-account-key-file=" + certificate,
          "--service-account-signing-key-file=" + key,
          // Both wait for controllers that do not run here.
          "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition", kFeatureGates};
  StartApiServer();
}

void Cluster::StartEtcd(const ClusterOptions& options) {
  const Path data = directory_.path() / "etcd";
  if (options.etcd_data) {
    std::filesystem::copy(*options.etcd_data, data, std::filesystem::copy_options::recursive);
  }
  const std::string clients = fmt::format("http://127.0.0.1:{}", etcd_port_);
  const std::string peers = fmt::format("http://127.0.0.1:{}", ReservePort());
  etcd_ = Start("etcd",
                {"--data-dir=" + data.string(), "--unsafe-no-fsync",
                 "--force-new-cluster",  // Saved data names the ports of another run.
                 "--quota-backend-bytes=8000000000", "--listen-client-urls=" + clients,
                 "--advertise-client-urls=" + clients, "--listen-peer-urls=" + peers,
                 "--initial-advertise-peer-urls=" + peers, "--initial-cluster=default=" + peers});
  Await("etcd", [&] { return Connection(etcd_port_).Exchange({"GET", "/health"}).status == 200; });
}

void Cluster::StartApiServer() {
  api_server_ = Start("kube-apiserver", api_server_flags_);
  const bool settled = Eventually(
      [&] { return api_server_->ExitStatus() || api_.Call("GET", "/readyz").status == 200; }, 5min);
  if (!settled || api_server_->ExitStatus()) {
    throw std::runtime_error("kube-apiserver did not start:\n" + Tail(api_server_->Log()));
  }
}

std::string Cluster::Kubectl(const Arguments& arguments) {
  return OutputOf(Arguments{FindProgram("kubectl"), "--kubeconfig", admin_kubeconfig_,
                            "--cache-dir", directory_.NewPath("kubectl")} +
                  arguments);
}

Json Cluster::Endpoint(const std::string& url) const {
  return {{"server", url.empty() ? fmt::format("https://127.0.0.1:{}", port_) : url},
          {"certificate-authority", authority_.certificate().string()}};
}

Path Cluster::WriteKubeconfig(const std::string& token, const std::string& url) const {
  return directory_.Write("kubeconfig", Kubeconfig(Endpoint(url), {{"token", token}}).dump());
}

std::string Cluster::TokenFor(const std::string& ns, const std::string& account) {
  const Json object = Object("v1", "ServiceAccount", ns, account);
  if (api_.Call("GET", PathOf(object)).status == 404) api_.Create(object);
  const Json request = {{"spec", {{"expirationSeconds", 48 * 3600}}}};
  return At(api_.Post(PathOf(object) + "/token", request), "/status/token");
}

void Cluster::Grant(const std::string& ns, const std::string& account, const Json& rules) {
  const Json role =
      With(Object(kRbacVersion, "ClusterRole", "", ns + "-" + account), "/rules", rules);
  api_.Put(role);
  api_.Put(Binding(role, ns, account));
}

void Cluster::Apply(const Path& manifests) {
  Kubectl({"apply", "--server-side", "--validate=false", "--filename", manifests});
  AwaitCustomResources();
}

void Cluster::AwaitCustomResources() {
  for (const Json& definition :
       api_.List("/apis/apiextensions.k8s.io/v1/customresourcedefinitions")) {
    const std::string group_version =
        fmt::format("/apis/{}/{}", At(definition, "/spec/group").get<std::string>(),
                    At(definition, "/spec/versions/0/name").get<std::string>());
    const std::string plural = At(definition, "/spec/names/plural");
    Await(plural, [&] {
      return api_.Get(group_version).dump().contains(plural) &&
             api_.Call("GET", fmt::format("{}/{}?limit=1", group_version, plural)).status == 200;
    });
  }
}

std::unique_ptr<Process> Cluster::StartControllerManager(const std::string& controllers,
                                                         const Arguments& flags) {
  return StartComponent("kube-controller-manager",
                        Arguments{"--controllers=" + controllers, kFeatureGates} + flags);
}

std::unique_ptr<Process> Cluster::StartScheduler(const Arguments& flags) {
  return StartComponent("kube-scheduler", flags);
}

double Cluster::CpuSeconds() const { return etcd_->CpuSeconds() + api_server_->CpuSeconds(); }

std::int64_t Cluster::RequestsAudited() const {
  std::ifstream log(directory_.path() / "audit.log");
  std::int64_t count = 0;
  for (std::string line; std::getline(log, line);) ++count;
  return count;
}

void Cluster::BackUp(const Path& folder) {
  etcd_->Signal(SIGSTOP);
  WaitUntil(Stopwatch::now() + 500ms);  // For each of its threads to stop.
  std::filesystem::copy(directory_.path() / "etcd", folder,
                        std::filesystem::copy_options::recursive);
  etcd_->Signal(SIGCONT);
}

void Cluster::Restore(const Path& folder) {
  KillApiServer();
  etcd_.reset();
  std::filesystem::remove_all(directory_.path() / "etcd");
  StartEtcd({.etcd_data = folder});
  StartApiServer();
}

bool Cluster::HasDispatched(const std::string& flow_schema, const std::string& priority_level) {
  return api_.Call("GET", "/metrics")
      .body.contains(fmt::format(
          R"(apiserver_flowcontrol_dispatched_requests_total{{flow_schema="{}",priority_level="{}"}})",
          flow_schema, priority_level));
}

void Cluster::SaveData(const Path& folder) {
  KillApiServer();
  etcd_->Signal(SIGTERM);
  etcd_->Wait();
  const Path draft = folder.string() + ".draft";
  std::filesystem::remove_all(draft);
  std::filesystem::create_directories(draft);
  std::filesystem::copy(directory_.path() / "etcd", draft,
                        std::filesystem::copy_options::recursive);
  std::filesystem::rename(draft, folder);
}

std::unique_ptr<Process> Cluster::Start(const std::string& program, const Arguments& flags) {
  return std::make_unique<Process>(Arguments{FindProgram(program)} + flags,
                                   directory_.NewPath(program + ".log"));
}

std::unique_ptr<Process> Cluster::StartComponent(const std::string& program,
                                                 const Arguments& flags) {
  return Start(program, Arguments{"--kubeconfig=" + WriteKubeconfig(stock_token_).string(),
                                  "--leader-elect=false", "--secure-port=0"} +
                            flags);
}

}  // namespace ballast::test
