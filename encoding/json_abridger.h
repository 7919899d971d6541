#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ballast {

// Copies JSON as it arrives, with null for each array or object that lies deeper than `max_depth`
// and "" for each string longer than `max_string`. It does not check the syntax.
class JsonAbridger {
 public:
  explicit JsonAbridger(int max_depth, std::size_t max_string = std::string::npos)
      : max_depth_(max_depth), max_string_(max_string) {}

  void Feed(std::string_view bytes);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void FeedString(char c);

  std::int64_t max_depth_;
  std::size_t max_string_;
  std::string text_;
  std::int64_t depth_ = 0;
  std::size_t string_length_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
};

}  // namespace ballast
