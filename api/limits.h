#pragma once

#include <cstddef>

// What we accept from a server, after decompression. docs/faults.md lists these for operators.
namespace ballast {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

// One list item or watch event. An API server takes up to 3 MiB, and escaping can make that six
// times as much. A larger object is set aside.
inline constexpr std::size_t kMaxObjectBytes = 32 * kMebibyte;
// An object that does not end by then is taken for a broken stream.
inline constexpr std::size_t kMaxSkippedBytes = 256 * kMebibyte;
// A response that is held whole.
inline constexpr std::size_t kMaxResponseBytes = kMaxObjectBytes;
// The answer to a metric query, of which hundreds may arrive at once.
inline constexpr std::size_t kMaxAnswerBytes = 16 * kMebibyte;
// A list response, which is decoded as it arrives.
inline constexpr std::size_t kMaxListBytes = 1024 * kMebibyte;
// Of JSON that is nested deeper than the first, only the second is read.
inline constexpr int kMaxNesting = 1024;
inline constexpr int kKeptNesting = 100;

}  // namespace ballast
