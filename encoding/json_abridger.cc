#include "encoding/json_abridger.h"

namespace ballast {

void JsonAbridger::Feed(std::string_view bytes) {
  for (const char c : bytes) {
    if (in_string_) {
      FeedString(c);
      continue;
    }
    if ((c == '{' || c == '[') && depth_++ == max_depth_) text_ += "null";
    if (depth_ <= max_depth_) text_ += c;
    if (c == '}' || c == ']') --depth_;
    in_string_ = c == '"';
    string_length_ = 0;
  }
}

void JsonAbridger::FeedString(char c) {
  in_string_ = escaped_ || c != '"';
  escaped_ = !escaped_ && c == '\\';
  if (depth_ > max_depth_) return;
  if (!in_string_ || string_length_++ < max_string_) {
    text_ += c;
  } else if (string_length_ == max_string_ + 1) {
    text_.resize(text_.size() - max_string_);
  }
}

}  // namespace ballast
