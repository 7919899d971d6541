#include "runtime/background_log.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

namespace ballast {
namespace {

void WriteAll(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EAGAIN) {
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace

struct BackgroundLog::Buffer {
  void Drain(int descriptor) {
    std::unique_lock lock(mutex);
    while (true) {
      changed.wait(lock, [this] { return closing || !text.empty() || dropped > 0; });
      std::string lines = std::exchange(text, {});
      if (dropped > 0)
        lines += fmt::format("{} log lines were dropped\n", std::exchange(dropped, 0));
      if (lines.empty()) break;
      lock.unlock();
      WriteAll(descriptor, lines);
      lock.lock();
    }
    drained = true;
    changed.notify_all();
  }

  std::mutex mutex;  // Guards the rest.
  std::condition_variable changed;
  std::string text;
  std::size_t dropped = 0;
  bool closing = false;
  bool drained = false;
};

BackgroundLog::BackgroundLog(int descriptor) : buffer_(std::make_shared<Buffer>()) {
  std::thread([buffer = buffer_, descriptor] { buffer->Drain(descriptor); }).detach();
  // glog itself then writes no file, and only the line of a failed CHECK.
  for (int severity = 0; severity < google::NUM_SEVERITIES; ++severity)
    google::SetLogDestination(severity, "");
  google::SetStderrLogging(google::GLOG_FATAL);
  FLAGS_logtostderr = false;
  google::AddLogSink(this);
}

BackgroundLog::~BackgroundLog() {
  google::RemoveLogSink(this);
  std::unique_lock lock(buffer_->mutex);
  buffer_->closing = true;
  buffer_->changed.notify_all();
  buffer_->changed.wait_for(lock, std::chrono::seconds{1}, [this] { return buffer_->drained; });
}

void BackgroundLog::send(google::LogSeverity severity, const char* /*path*/, const char* file,
                         int line, const google::LogMessageTime& time, const char* message,
                         std::size_t length) {
  if (severity == google::GLOG_FATAL) return;
  const std::string text = ToString(severity, file, line, time, message, length) + '\n';
  const std::lock_guard lock(buffer_->mutex);
  if (buffer_->text.size() + text.size() > kMaxBufferedBytes) {
    ++buffer_->dropped;
  } else {
    buffer_->text += text;
  }
  buffer_->changed.notify_all();
}

}  // namespace ballast
