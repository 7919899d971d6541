#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string_view>

#include "test/support/outside_cases.h"

namespace ballast::rebalancer {

// Calls `check(input, expected)` for each outside case of one kind.
template <typename Check>
void ForEachVector(std::string_view kind, Check check) {
  const nlohmann::json document =
      nlohmann::json::parse(test::ReadOutsideFile("BALLAST_VECTORS", "rebalancing-vectors.json"));
  int found = 0;
  for (const nlohmann::json& each : document.at("cases")) {
    if (each.at("kind").get<std::string>() != kind) continue;
    SCOPED_TRACE(each.at("name").get<std::string>());
    check(each.at("input"), each.at("expected"));
    ++found;
  }
  EXPECT_GT(found, 0);
}

}  // namespace ballast::rebalancer
