#pragma once

#include <fmt/compile.h>

#include <initializer_list>
#include <string>
#include <string_view>

namespace ballast::server {

// Writes gauges in the Prometheus text format straight from the caches. For a series for each
// object, that is about ten times as fast as prometheus-cpp: see WriteGauges in micro_bench.
class GaugeWriter {
 public:
  using Labels = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  explicit GaugeWriter(std::string& page) : page_(page) {}

  // The samples of one family must follow each other.
  void Begin(std::string_view name, std::string_view help) {
    name_ = name;
    page_.append("# HELP ")
        .append(name)
        .append(" ")
        .append(help)
        .append("\n# TYPE ")
        .append(name)
        .append(" gauge\n");
  }

  void Add(double value, Labels labels = {}, Labels more = {}) {
    page_ += name_;
    char separator = '{';
    for (const Labels& list : {labels, more}) {
      for (const auto& [label, text] : list) {
        (page_ += std::exchange(separator, ',')).append(label).append("=\"");
        AppendEscaped(text);
        page_ += '"';
      }
    }
    if (separator == ',') page_ += '}';
    fmt::format_to(std::back_inserter(page_), FMT_COMPILE(" {}\n"), value);
  }

 private:
  void AppendEscaped(std::string_view text) {
    for (const char c : text) {
      if (c == '\\' || c == '"' || c == '\n') page_ += '\\';
      page_ += c == '\n' ? 'n' : c;
    }
  }

  std::string& page_;
  std::string_view name_;
};

}  // namespace ballast::server
