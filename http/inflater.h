#pragma once

#include <zlib.h>

#include <array>
#include <string_view>

#include "api/result.h"

namespace ballast::http {

// Decompresses gzip in small blocks. The HTTP library would expand each whole chunk in memory.
class Inflater {
 public:
  Inflater() {
    constexpr int kGzipOnly = 16;
    inflateInit2(&stream_, MAX_WBITS + kGzipOnly);
  }
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater() { inflateEnd(&stream_); }

  // `take` gets each block as a string_view, and returns a Result<Ok>.
  Result<Ok> Feed(std::string_view bytes, const auto& take) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(block_.data());
      stream_.avail_out = static_cast<uInt>(block_.size());
      const int state = inflate(&stream_, Z_NO_FLUSH);
      if (state != Z_OK && state != Z_STREAM_END && state != Z_BUF_ERROR)
        return Error{"malformed gzip"};
      if (auto taken = take({block_.data(), block_.size() - stream_.avail_out}); !taken)
        return taken;
    } while (stream_.avail_out == 0);
    return Ok{};
  }

 private:
  z_stream stream_{};
  std::array<char, 32768> block_{};
};

}  // namespace ballast::http
