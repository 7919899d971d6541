#pragma once

#include <string_view>
#include <vector>

namespace ballast::replay {

// Walks the lines of a CSV file, leaving out empty ones and comments. It copies nothing. libcsv is
// not used because it honours a quote only at the start of a cell, and so splits a Prometheus
// series name such as rate{job="a,b"} in a header. It also gives no line numbers for error
// messages, and skips no comments.
class CsvLines {
 public:
  CsvLines(std::string_view text, char delimiter) : rest_(text), delimiter_(delimiter) {}

  // False at the end.
  bool Next();

  // Trimmed and without their outer quotes. Empty cells at the end of the line are left out.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  // From 1.
  [[nodiscard]] std::size_t number() const { return number_; }

 private:
  void Split(std::string_view line);

  std::string_view rest_;
  char delimiter_;
  std::size_t number_ = 0;
  std::vector<std::string_view> cells_;
};

// Without spaces, tabs and no-break spaces at either end.
[[nodiscard]] std::string_view Trimmed(std::string_view text);

}  // namespace ballast::replay
