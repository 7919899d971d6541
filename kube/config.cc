#include "kube/config.h"

#include <fmt/core.h>
#include <unistd.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "api/limits.h"
#include "encoding/base64.h"
#include "encoding/json.h"
#include "encoding/yaml.h"
#include "runtime/file.h"

namespace ballast::kube {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

// A cluster, user or context, and the folder that its relative paths start from.
struct Entry {
  Json fields;
  fs::path folder;

  [[nodiscard]] std::string Text(const std::string& key) const { return TextOf(fields, key); }
};

struct Kubeconfig {
  std::map<std::string, std::map<std::string, Entry>> entries;  // By kind, then name.
  std::string current_context;
};

std::string Variable(const Environment& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

// The first file to define an entry wins.
Result<Ok> MergeFile(Kubeconfig& merged, const fs::path& path) {
  const Result<std::string> text = ReadFile(path, kMaxResponseBytes);
  if (!text) return text.error();
  const auto documents = ParseYaml(*text);
  if (!documents) return Error{path.string() + ": " + documents.error().message};
  if (documents->empty()) return Ok{};
  const Json& root = documents->front();
  if (!root.is_object()) return Error{path.string() + " is not a kubeconfig"};
  if (merged.current_context.empty()) merged.current_context = TextOf(root, "current-context");
  for (const std::string kind : {"cluster", "user", "context"}) {
    for (const Json& item : FieldOf(root, kind + 's')) {
      merged.entries[kind].try_emplace(
          TextOf(item, "name"), Entry{FieldOf(item, kind), fs::absolute(path).parent_path()});
    }
  }
  return Ok{};
}

Result<Entry> FindEntry(Kubeconfig& kubeconfig, const std::string& kind, const std::string& name) {
  const auto found = kubeconfig.entries[kind].find(name);
  if (found != kubeconfig.entries[kind].end()) return found->second;
  return Error{fmt::format("the kubeconfig has no {} named \"{}\"", kind, name)};
}

Result<Ok> ReadMaterial(Material& material, const Entry& entry, const std::string& key) {
  const std::string file = entry.Text(key);
  const std::string encoded = entry.Text(key + "-data");
  if (!file.empty() && !encoded.empty())
    return Error{fmt::format("{0} and {0}-data are both set", key)};
  if (!file.empty()) material.file = entry.folder / file;
  material.content = DecodeBase64(encoded);
  if (material.content.empty() && !encoded.empty()) return Error{key + "-data is not base64"};
  return Ok{};
}

Result<Ok> ReadProxy(Config& config, std::string proxy, const Environment& environment) {
  const auto either_case = [&](const std::string& name) {
    const std::string upper = Variable(environment, name);
    return upper.empty() ? Variable(environment, boost::to_lower_copy(name)) : upper;
  };
  std::string source = "proxy-url";
  if (proxy.empty() && !http::BypassesProxy(config.server, either_case("NO_PROXY"))) {
    source = config.server.scheme == "https" ? "HTTPS_PROXY" : "HTTP_PROXY";
    proxy = either_case(source);
  }
  if (proxy.empty()) return Ok{};
  const Result<http::Url> url = http::Url::Parse(proxy.contains("://") ? proxy : "http://" + proxy);
  if (!url) return Error{source + ": " + url.error().message};
  if (url->scheme != "http") return Error{source + ": only an http proxy is supported, not https"};
  config.proxy = *url;
  return Ok{};
}

Result<Ok> ReadCluster(Config& config, const Entry& cluster, const Environment& environment) {
  const Result<http::Url> server = http::Url::Parse(cluster.Text("server"));
  if (!server) return Error{"server: " + server.error().message};
  config.server = *server;
  config.server.query.clear();  // As in client-go.
  config.tls_server_name = cluster.Text("tls-server-name");
  const Json& skip = FieldOf(cluster.fields, "insecure-skip-tls-verify");
  if (!skip.is_null() && !skip.is_boolean())
    return Error{"insecure-skip-tls-verify must be true or false, without quotes"};
  config.skip_verification = skip == true;
  if (auto read = ReadProxy(config, cluster.Text("proxy-url"), environment); !read) return read;
  if (auto read = ReadMaterial(config.authority, cluster, "certificate-authority"); !read)
    return read;
  if (config.skip_verification && !config.authority.empty()) {
    return Error{"certificate-authority and insecure-skip-tls-verify are both set"};
  }
  return Ok{};
}

Json ClusterInfo(const Entry& cluster, const Material& authority) {
  Json info = Json::object();
  for (const char* key : {"server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url",
                          "certificate-authority-data"}) {
    if (const Json& value = FieldOf(cluster.fields, key); !value.is_null()) info[key] = value;
  }
  if (const auto pem = ReadFile(authority.file, kMaxResponseBytes)) {
    info["certificate-authority-data"] = EncodeBase64(*pem);
  }
  for (const Json& extension : FieldOf(cluster.fields, "extensions")) {
    if (TextOf(extension, "name") == "client.authentication.k8s.io/exec") {
      info["config"] = FieldOf(extension, "extension");
    }
  }
  return info;
}

Result<Ok> ReadExec(Config& config, const Entry& user, const Entry& cluster,
                    const Environment& environment) {
  const Json& exec = FieldOf(user.fields, "exec");
  if (exec.is_null() || !config.token.empty() || !config.certificate.empty()) return Ok{};
  ExecPlugin plugin{.api_version = TextOf(exec, "apiVersion"),
                    .command = TextOf(exec, "command"),
                    .environment = environment,
                    .install_hint = TextOf(exec, "installHint")};
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return Error{"exec.apiVersion \"" + plugin.api_version + "\" is not supported"};
  }
  if (const std::string mode = TextOf(exec, "interactiveMode"); mode == "Never") {
    plugin.interactive_mode = ExecPlugin::InteractiveMode::kNever;
  } else if (mode == "Always") {
    plugin.interactive_mode = ExecPlugin::InteractiveMode::kAlways;
  } else if (mode != "IfAvailable" && !mode.empty()) {
    return Error{"exec.interactiveMode \"" + mode + "\" is not Never, IfAvailable or Always"};
  }
  if (plugin.command.empty()) return Error{"exec.command is missing"};
  if (plugin.command.contains('/')) plugin.command = user.folder / plugin.command;
  for (const Json& argument : FieldOf(exec, "args")) plugin.arguments.push_back(TextOf(argument));
  for (const Json& each : FieldOf(exec, "env")) {
    plugin.environment[TextOf(each, "name")] = TextOf(each, "value");
  }
  if (FieldOf(exec, "provideClusterInfo") == true)
    plugin.cluster_info = Serialize(ClusterInfo(cluster, config.authority));
  config.exec = std::move(plugin);
  return Ok{};
}

Result<Ok> ReadUser(Config& config, const Entry& user, const Entry& cluster,
                    const Environment& environment) {
  for (const char* key :
       {"auth-provider", "username", "password", "as", "as-uid", "as-groups", "as-user-extra"}) {
    const Json& value = FieldOf(user.fields, key);
    if (!value.empty() && !(value.is_string() && TextOf(value).empty())) {
      return Error{std::string(key) + " is not supported"};
    }
  }
  if (config.server.scheme != "https") return Ok{};  // Credentials never travel in the clear.
  if (auto read = ReadMaterial(config.certificate, user, "client-certificate"); !read) return read;
  if (auto read = ReadMaterial(config.key, user, "client-key"); !read) return read;
  if (config.certificate.empty() != config.key.empty()) {
    return Error{"client-certificate and client-key must be set together"};
  }
  config.token.content = user.Text("token");
  if (const std::string file = user.Text("tokenFile"); !file.empty())
    config.token.file = user.folder / file;
  return ReadExec(config, user, cluster, environment);
}

Result<Config> Resolve(Kubeconfig& kubeconfig, std::string context_name,
                       const Environment& environment) {
  if (context_name.empty()) context_name = kubeconfig.current_context;
  if (context_name.empty()) return Error{"the kubeconfig has no current-context: pass --context"};
  const Result<Entry> context = FindEntry(kubeconfig, "context", context_name);
  if (!context) return context.error();
  const Result<Entry> cluster = FindEntry(kubeconfig, "cluster", context->Text("cluster"));
  if (!cluster) return cluster.error();
  const auto within = [&](const char* kind, const Error& error) {
    return Error{fmt::format("kubeconfig {} \"{}\": {}", kind, context->Text(kind), error.message)};
  };
  Config config;
  if (!context->Text("namespace").empty()) config.default_namespace = context->Text("namespace");
  if (auto read = ReadCluster(config, *cluster, environment); !read)
    return within("cluster", read.error());
  if (context->Text("user").empty()) return config;
  const Result<Entry> user = FindEntry(kubeconfig, "user", context->Text("user"));
  if (!user) return user.error();
  if (auto read = ReadUser(config, *user, *cluster, environment); !read)
    return within("user", read.error());
  return config;
}

Result<Config> InCluster(const Environment& environment) {
  const fs::path mount = "/var/run/secrets/kubernetes.io/serviceaccount";
  const std::string host = Variable(environment, "KUBERNETES_SERVICE_HOST");
  const Result<http::Url> server =
      http::Url::Parse((host.contains(':') ? '[' + host + ']' : host) + ':' +
                       Variable(environment, "KUBERNETES_SERVICE_PORT"));
  if (!server) return Error{"KUBERNETES_SERVICE_HOST and _PORT: " + server.error().message};
  Config config{.server = *server,
                .authority = {.file = mount / "ca.crt"},
                .token = {.file = mount / "token"}};
  if (const auto ns = ReadFile(mount / "namespace", kMebibyte)) config.default_namespace = *ns;
  return config;
}

}  // namespace

Result<Config> LoadConfig(const std::string& kubeconfig, const std::string& context,
                          const Environment& environment) {
  std::vector<std::string> paths = {kubeconfig};
  if (kubeconfig.empty()) {
    std::string list = Variable(environment, "KUBECONFIG");
    if (list.empty() && context.empty() && environment.contains("KUBERNETES_SERVICE_HOST")) {
      return InCluster(environment);
    }
    if (list.empty()) list = Variable(environment, "HOME") + "/.kube/config";
    boost::split(paths, list, boost::is_any_of(":"));
    std::erase_if(paths, [](const std::string& path) { return access(path.c_str(), F_OK) != 0; });
    if (paths.empty())
      return Error{"no kubeconfig at " + list + ": pass --kubeconfig or run in a pod"};
  }
  Kubeconfig merged;
  for (const std::string& path : paths) {
    if (const Result<Ok> read = MergeFile(merged, path); !read) return read.error();
  }
  return Resolve(merged, context, environment);
}

Result<std::set<std::string>> ListContexts(const std::string& kubeconfig) {
  Kubeconfig file;
  if (const Result<Ok> read = MergeFile(file, kubeconfig); !read) return read.error();
  std::set<std::string> names;
  for (const auto& [name, entry] : file.entries["context"]) names.insert(name);
  return names;
}

}  // namespace ballast::kube
