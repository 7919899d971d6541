#include "kube/discovery.h"

#include <fmt/core.h>

namespace ballast::kube {
namespace {

constexpr std::chrono::minutes kTtl{5};
constexpr std::chrono::seconds kInvalidatedTtl{2};

std::vector<std::string> DecodeVersions(JsonView group) {
  std::vector<std::string> versions;
  for (const JsonView each : group["versions"].Items())
    versions.push_back(each["version"].String());
  std::ranges::stable_partition(versions, [&](const std::string& version) {
    return version == group["preferredVersion"]["version"].Text();
  });
  return versions;
}

std::map<std::string, Discovery::Kind, std::less<>> DecodeKinds(JsonView list,
                                                                const Resource& served) {
  std::unordered_set<std::string_view> names;
  for (const JsonView each : list["resources"].Items()) names.insert(each["name"].Text());
  std::map<std::string, Discovery::Kind, std::less<>> kinds;
  for (const JsonView each : list["resources"].Items()) {
    const std::string plural = each["name"].String();
    if (plural.find('/') != std::string::npos) continue;
    kinds[each["kind"].String()] = {{served.group, served.version, plural},
                                    each["namespaced"].IsTrue(),
                                    names.contains(plural + "/scale")};
  }
  return kinds;
}

}  // namespace

const Discovery::Document& Discovery::Fetch(std::string_view group, std::string_view version) {
  Document& document = groups_[std::string(group)][std::string(version)];
  const Duration age = SteadyNow() - document.asked_at;
  const bool due =
      !document.error || age > (document.invalidated ? Duration(kInvalidatedTtl) : kTtl);
  if (!due || document.call) return document;
  std::string path = group.empty() ? "/api" : "/apis/" + Escape(group);
  if (!version.empty()) path += '/' + Escape(version);
  document.asked_at = SteadyNow();
  document.call = client_.SendForJson(
      {.lane = Lane::kQuery, .resource = "discovery", .path = path},
      [this, &document, served = Resource{std::string(group), std::string(version), ""}](
          const JsonReply& reply) { OnAnswer(document, served, reply); });
  return document;
}

void Discovery::OnAnswer(Document& document, const Resource& served, const JsonReply& reply) {
  document.call.reset();
  document.invalidated = !reply;
  Document next{.error = ""};
  if (reply) {
    next.versions = DecodeVersions(*reply);
    next.kinds = DecodeKinds(*reply, served);
  } else if (reply.error().code == kNotFound) {
    next.error = fmt::format("the server has no API group {}", served.group);
  } else if (document.error == "") {
    return;  // A passing fault is no reason to forget a good answer.
  } else {
    next.error = fmt::format("cannot discover the API group \"{}\": {}", served.group,
                             reply.error().message);
  }
  if (next.error == document.error && next.versions == document.versions &&
      next.kinds == document.kinds) {
    return;
  }
  document.error = std::move(next.error);
  document.versions = std::move(next.versions);
  document.kinds = std::move(next.kinds);
  on_answer_();
}

std::optional<Result<std::vector<std::string>>> Discovery::VersionsOf(std::string_view group) {
  if (group.empty()) return std::vector<std::string>{"v1"};
  const Document& document = Fetch(group, "");
  if (!document.error) return std::nullopt;
  if (!document.error->empty()) return Error{*document.error};
  return document.versions;
}

std::optional<Result<Discovery::Kind>> Discovery::FindKind(std::string_view group,
                                                           std::string_view kind) {
  const auto versions = VersionsOf(group);
  if (!versions) return std::nullopt;
  if (!*versions) return versions->error();
  std::string error = fmt::format("no matches for kind \"{}\" in group \"{}\"", kind, group);
  for (const std::string& version : **versions) {
    const Document& document = Fetch(group, version);
    if (!document.error) return std::nullopt;
    if (const Kind* found = FindIn(document.kinds, kind)) return *found;
    if (!document.error->empty()) error = *document.error;
  }
  // It may have been installed since.
  Invalidate(group);
  Fetch(group, group.empty() ? "v1" : "");
  for (const std::string& version : **versions) Fetch(group, version);
  return Error{error};
}

void Discovery::Invalidate(std::string_view group) {
  if (auto* documents = FindIn(groups_, group)) {
    for (auto& [version, document] : *documents) document.invalidated = true;
  }
}

}  // namespace ballast::kube
