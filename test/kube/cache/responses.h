#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "kube/cache/store.h"
#include "kube/codec/object.h"

// What an API server sends to a reflector. An object is written "namespace/name@version".
namespace ballast::test {

inline std::string ObjectJson(const std::string& object) {
  const std::size_t slash = object.find('/');
  const std::size_t at = object.find('@');
  return R"({"metadata":{"uid":"u","namespace":")" + object.substr(0, slash) + R"(","name":")" +
         object.substr(slash + 1, at - slash - 1) + R"(","resourceVersion":")" +
         object.substr(at + 1) + R"("}})";
}

inline std::string ListJson(const std::string& version, const std::vector<std::string>& objects,
                            const std::string& continuation = "") {
  std::string items;
  for (const std::string& object : objects)
    items += (items.empty() ? "" : ",") + ObjectJson(object);
  return R"({"metadata":{"resourceVersion":")" + version + R"(","continue":")" + continuation +
         R"("},"items":[)" + items + "]}";
}

inline std::string EventJson(const std::string& type, const std::string& object) {
  return R"({"type":")" + type + R"(","object":)" + ObjectJson(object) + "}\n";
}

// Its objects in the same notation, sorted and separated by spaces.
inline std::string ContentsOf(const kube::Store<kube::ObjectMeta>& store) {
  std::set<std::string> objects;
  store.ForEach([&](const std::string& ns, const kube::ObjectMeta& object) {
    objects.insert(ns + '/' + object.name + '@' + object.version);
  });
  std::string text;
  for (const std::string& object : objects) text += (text.empty() ? "" : " ") + object;
  return text;
}

}  // namespace ballast::test
