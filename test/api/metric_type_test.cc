#include "api/metric_type.h"

#include <gtest/gtest.h>

namespace ballast {
namespace {

TEST(MetricTypeTest, DescribesEachTypeByItsName) {
  const struct {
    const char* name;
    MetricType type;
    const char* block;
    bool per_pod;
    const char* subject_field;
  } cases[] = {
      {"Resource", MetricType::kResource, "resource", true, ""},
      {"ContainerResource", MetricType::kContainerResource, "containerResource", true, ""},
      {"Pods", MetricType::kPods, "pods", true, ""},
      {"Object", MetricType::kObject, "object", false, ""},
      {"External", MetricType::kExternal, "external", false, ""},
      {"Prometheus", MetricType::kPrometheus, "prometheus", false, "query"},
      {"resource", MetricType::kUnknown, "", false, ""},
      {"", MetricType::kUnknown, "", false, ""},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(MetricTypeNamed(c.name), c.type);
    const MetricTypeInfo& info = InfoOf(c.type);
    EXPECT_EQ(info.block, c.block);
    EXPECT_EQ(info.per_pod, c.per_pod);
    EXPECT_EQ(info.subject_field, c.subject_field);
  }
}

}  // namespace
}  // namespace ballast
