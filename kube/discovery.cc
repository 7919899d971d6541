#include "kube/discovery.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <unordered_set>

#include "api/kind.h"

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
    if (plural.contains('/')) continue;
    kinds[each["kind"].String()] = {{served.group, served.version, plural},
                                    each["namespaced"].IsTrue(),
                                    names.contains(plural + "/scale")};
  }
  return kinds;
}

// Two kinds of one group may differ only in case, so an exact match comes first.
const Discovery::Kind* MatchKind(const std::map<std::string, Discovery::Kind, std::less<>>& kinds,
                                 std::string_view wanted) {
  if (const Discovery::Kind* exact = FindIn(kinds, wanted)) return exact;
  for (const auto& [name, kind] : kinds) {
    if (IsSameKind(name, wanted)) return &kind;
  }
  return nullptr;
}

}  // namespace

const Loadable<Discovery::Contents, ApiError>& Discovery::Fetch(std::string_view group,
                                                                std::string_view version,
                                                                std::string_view ns) {
  Document& document = groups_[std::string(group)][std::string(version)];
  const Instant now = client_.loop().now();
  document.used = true;
  sweep_timer_.FireBy(now + 2 * kTtl);
  const Duration ttl = document.invalidated ? Duration(kInvalidatedTtl) : kTtl;
  if (document.call || (!document.contents.pending() && now - document.asked_at <= ttl))
    return document.contents;

  const std::string path =
      (group.empty() ? "/api/" : "/apis/" + http::Escape(group) + '/') + http::Escape(version);
  document.asked_at = now;
  document.call = client_.SendForJson(
      {.lane = Lane::kDiscovery, .resource = "discovery", .path = path, .ns = std::string(ns)},
      [this, &document, served = Resource{std::string(group), std::string(version), ""}](
          const JsonReply& reply) { OnAnswer(document, served, reply); });
  return document.contents;
}

void Discovery::ForgetUnused() {
  for (auto& [group, documents] : groups_) {
    std::erase_if(documents,
                  [](const auto& each) { return !each.second.used && !each.second.call; });
    for (auto& [version, document] : documents) document.used = false;
  }
  std::erase_if(groups_, [](const auto& each) { return each.second.empty(); });
  if (!groups_.empty()) sweep_timer_.FireAfter(2 * kTtl);
}

void Discovery::OnAnswer(Document& document, const Resource& served, const JsonReply& reply) {
  document.call.reset();
  document.invalidated = !reply;
  Loadable<Contents, ApiError> next;
  if (reply) {
    next = Contents{DecodeVersions(*reply), DecodeKinds(*reply, served)};
  } else if (reply.error().code == kNotFound) {
    next = reply.error().Saying(fmt::format("the server has no API group {}", served.group));
  } else if (document.contents) {
    return;  // A transient failure is no reason to forget a good answer.
  } else {
    next = reply.error().Saying(fmt::format("cannot discover the API group \"{}\": {}",
                                            served.group, reply.error().message));
  }
  if (std::exchange(document.contents, next) != next) on_answer_();
}

Loadable<std::vector<std::string>, ApiError> Discovery::VersionsOf(std::string_view group,
                                                                   std::string_view ns) {
  if (group.empty()) return std::vector<std::string>{"v1"};
  const auto& contents = Fetch(group, "", ns);
  return contents ? contents->versions : contents.As<std::vector<std::string>>();
}

Loadable<Discovery::Kind, ApiError> Discovery::FindKind(std::string_view group,
                                                        std::string_view kind,
                                                        std::string_view ns) {
  const auto versions = VersionsOf(group, ns);
  if (!versions) return versions.As<Kind>();
  ApiError error{.message = fmt::format("no matches for kind \"{}\" in group \"{}\"", kind, group)};
  for (const std::string& version : *versions) {
    const auto& contents = Fetch(group, version, ns);
    if (contents.pending()) return Pending{};
    if (contents.failed()) {
      error = contents.error();
    } else if (const Kind* found = MatchKind(contents->kinds, kind)) {
      return *found;
    }
  }
  // It may have been installed since.
  Invalidate(group);
  Fetch(group, group.empty() ? "v1" : "", ns);
  for (const std::string& version : *versions) Fetch(group, version, ns);
  return error;
}

void Discovery::Invalidate(std::string_view group) {
  if (auto* documents = FindIn(groups_, group)) {
    for (auto& [version, document] : *documents) document.invalidated = true;
  }
}

}  // namespace ballast::kube
