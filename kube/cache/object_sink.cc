#include "kube/cache/object_sink.h"

namespace ballast::kube {
namespace {

std::pair<std::string, std::string> ObjectKey(JsonView object) {
  return {object["metadata"]["namespace"].String(), object["metadata"]["name"].String()};
}

}  // namespace

ObjectSink::Epoch ObjectSink::BeginList() {
  if (watched_versions_) watched_versions_->clear();  // The list will be no older than they are.
  return epoch_ = Epoch{static_cast<std::uint32_t>(epoch_) + 1};
}

void ObjectSink::SetOverlapping(bool overlapping) {
  if (!overlapping) return watched_versions_.reset();
  if (!watched_versions_) watched_versions_.emplace();
}

bool ObjectSink::Accept(JsonView object, Source source) {
  if (!watched_versions_ && set_aside_.empty()) return true;
  const Key key = ObjectKey(object);
  if (watched_versions_) {
    const std::string_view version = object["metadata"]["resourceVersion"].Text();
    const std::string* watched = FindIn(*watched_versions_, key);
    if (watched != nullptr && IsOlderVersion(version, *watched)) return false;
    if (source == Source::kWatch) (*watched_versions_)[key] = version;
  }
  set_aside_.erase(key);
  return true;
}

void ObjectSink::Upsert(JsonView object, Source source) {
  if (Accept(object, source)) Put(object, source);
}

void ObjectSink::SetAside(JsonView outline, Source source, Error why) {
  if (!Accept(outline, source)) return;
  set_aside_[ObjectKey(outline)] = {std::move(why), epoch_};
  Erase(outline);
}

void ObjectSink::Remove(JsonView object) {
  if (Accept(object, Source::kWatch)) Erase(object);
}

void ObjectSink::RemoveUnlisted(std::string_view scope, Epoch list) {
  std::erase_if(set_aside_, [&](const auto& each) {
    return (scope.empty() || each.first.first == scope) && each.second.seen < list;
  });
  EraseUnlisted(scope, list);
}

const Error* ObjectSink::FindSetAside(std::string_view ns, std::string_view name) const {
  if (set_aside_.empty()) return nullptr;
  const auto found = set_aside_.lower_bound(Key(ns, name));
  if (found == set_aside_.end() || found->first.first != ns) return nullptr;
  return name.empty() || found->first.second == name ? &found->second.why : nullptr;
}

}  // namespace ballast::kube
