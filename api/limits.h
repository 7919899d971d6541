#pragma once

#include <cstddef>

// What we accept from a server, after decompression. docs/faults.md lists these for operators.
namespace ballast {

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20;

// One list item or watch event. etcd itself refuses objects over 1.5 MiB.
inline constexpr std::size_t kMaxObjectBytes = 8 * kMebibyte;
// A response that is held whole.
inline constexpr std::size_t kMaxResponseBytes = 16 * kMebibyte;
// A list response, which is decoded as it arrives.
inline constexpr std::size_t kMaxListBytes = 1024 * kMebibyte;
inline constexpr int kMaxNesting = 1024;

}  // namespace ballast
