#include "test/support/api_client.h"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>

namespace ballast::test {
namespace {

void ReadLines(Connection& connection, const std::function<void(std::string_view)>& on_line) {
  std::string pending;
  for (std::string piece; !(piece = connection.ReadPiece()).empty();) {
    pending += piece;
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos;) {
      on_line(std::string_view(pending).substr(0, end));
      pending.erase(0, end + 1);
    }
  }
}

}  // namespace

std::string CollectionOf(const Json& object) {
  const std::string version = object.at("apiVersion");
  const std::string kind = boost::to_lower_copy(object.at("kind").get<std::string>());
  const std::string ns = object.at("metadata").value("namespace", "");
  return fmt::format("/{}/{}{}/{}{}", version == "v1" ? "api" : "apis", version,
                     ns.empty() ? "" : "/namespaces/" + ns, kind, kind.ends_with('s') ? "es" : "s");
}

std::string PathOf(const Json& object) {
  return CollectionOf(object) + "/" + At(object, "/metadata/name").get<std::string>();
}

ApiClient::ApiClient(int port, Tls tls, std::string token)
    : port_(port), tls_(std::move(tls)), token_(std::move(token)) {}

HttpResponse ApiClient::Call(const std::string& method, const std::string& path, const Json& body) {
  std::unique_ptr<Connection> connection = TakeConnection();
  HttpResponse response = connection->Exchange(Request(method, path, body));
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(connection));
  return response;
}

Json ApiClient::Get(const std::string& path) { return Succeed("GET", path, {}); }

Json ApiClient::Post(const std::string& path, const Json& body) {
  return Succeed("POST", path, body);
}

Json ApiClient::Patch(const std::string& path, const Json& merge_patch) {
  return Succeed("PATCH", path, merge_patch);
}

Json ApiClient::Create(const Json& object) {
  Json created = Post(CollectionOf(object) + "?fieldValidation=Strict", object);
  if (!object.contains("status")) return created;
  return Patch(PathOf(created) + "/status", {{"status", object["status"]}});
}

void ApiClient::Put(const Json& object) {
  if (Call("GET", PathOf(object)).status == 404) {
    Create(object);
  } else {
    Succeed("PUT", PathOf(object), object);
  }
}

void ApiClient::Delete(const std::string& path) {
  Succeed("DELETE", path + "?gracePeriodSeconds=0", {});
}

std::jthread ApiClient::Watch(std::string path, std::function<void(std::string_view)> on_event,
                              std::function<void()> on_restart) {
  return std::jthread([this, path = std::move(path), on_event = std::move(on_event),
                       on_restart = std::move(on_restart)](const std::stop_token& stop) {
    do {
      try {
        Connection connection(port_, tls_);
        const std::stop_callback interrupt(stop, [&] { connection.Shutdown(); });
        connection.Send(Request("GET", path + "?watch=1&resourceVersion=0", {}));
        if (connection.ReadHead().status != 200) continue;
        on_restart();
        ReadLines(connection, on_event);
      } catch (const std::exception&) {
        continue;  // The server is away, or the watch was stopped.
      }
    } while (Sleep(stop, 200ms));
  });
}

HttpRequest ApiClient::Request(const std::string& method, const std::string& path,
                               const Json& body) const {
  const char* type = method == "PATCH" ? "application/merge-patch+json" : "application/json";
  return {method,
          path,
          {{"authorization", "Bearer " + token_}, {"content-type", type}, {"user-agent", "test"}},
          body.is_null() ? "" : body.dump()};
}

Json ApiClient::Succeed(const std::string& method, const std::string& path, const Json& body) {
  const HttpResponse response = Call(method, path, body);
  if (response.status >= 300) {
    throw std::runtime_error(
        fmt::format("{} {}: {} {}", method, path, response.status, response.body));
  }
  return Json::parse(response.body);
}

std::unique_ptr<Connection> ApiClient::TakeConnection() {
  {
    const std::lock_guard lock(mutex_);
    while (!idle_.empty()) {
      std::unique_ptr<Connection> connection = std::move(idle_.back());
      idle_.pop_back();
      if (!connection->WaitForClose(0ms)) return connection;
    }
  }
  return std::make_unique<Connection>(port_, tls_);
}

}  // namespace ballast::test
