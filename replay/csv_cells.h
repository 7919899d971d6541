#pragma once

#include <span>
#include <string>

#include "replay/trace.h"

// Reads whole columns, because only a whole column shows which way its dates and numbers are
// written. Where two ways fit and differ, the error says so.
namespace ballast::replay {

// Settings for a file whose format is ambiguous. An empty one is detected from the file.
struct CsvOptions {
  std::string column;
  std::string time_format;  // As for strptime.
  std::string decimal_mark;
  std::string time_zone = "UTC";  // Of times that have no offset.
};

struct Cell {
  std::string_view text;
  std::size_t line = 0;
};

// Whether it is a time in any form that ReadTimes knows.
[[nodiscard]] bool LooksLikeTime(std::string_view text, const CsvOptions& options);
[[nodiscard]] bool LooksLikeLoad(std::string_view text);

Result<std::vector<Timestamp>> ReadTimes(std::span<const Cell> cells, const CsvOptions& options);

// `marks` holds the decimal marks to try. A cell that says "no data" gives nothing.
Result<std::vector<std::optional<double>>> ReadLoads(std::span<const Cell> cells,
                                                     std::string_view marks);

// In quotes, cut short and without control characters, for a message.
[[nodiscard]] std::string Quoted(std::string_view text);

}  // namespace ballast::replay
