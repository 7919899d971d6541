#pragma once

#include <glog/logging.h>

#include <cstddef>
#include <memory>

namespace ballast {

// While it lives, the log is written by a thread of its own, so that a full pipe delays nothing
// else. Lines that do not fit in its buffer are dropped, and a later line says how many.
class BackgroundLog final : private google::LogSink {
 public:
  static constexpr std::size_t kMaxBufferedBytes = std::size_t{1} << 20;

  explicit BackgroundLog(int descriptor);
  // Waits a second at most for what is buffered.
  ~BackgroundLog() override;

 private:
  struct Buffer;

  using google::LogSink::send;
  void send(google::LogSeverity severity, const char* path, const char* file, int line,
            const google::LogMessageTime& time, const char* message, std::size_t length) override;

  std::shared_ptr<Buffer> buffer_;  // The thread may be stuck for longer than this lives.
};

}  // namespace ballast
