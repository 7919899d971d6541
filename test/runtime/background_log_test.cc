#include "runtime/background_log.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <array>
#include <string>

namespace ballast {
namespace {

TEST(BackgroundLogTest, AFullPipeBlocksNobodyAndTheLossIsReported) {
  const bool to_stderr = FLAGS_logtostderr;
  google::InitGoogleLogging("test");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  std::string received;
  {
    const BackgroundLog log(ends[1]);
    LOG(INFO) << "the first line";
    for (int i = 0; i < 4000; ++i) LOG(INFO) << std::string(1000, 'x');
    std::array<char, 65536> block{};
    while (!received.ends_with(" log lines were dropped\n")) {
      const ssize_t count = read(ends[0], block.data(), block.size());
      ASSERT_GT(count, 0);
      received.append(block.data(), count);
    }
  }
  google::ShutdownGoogleLogging();
  FLAGS_logtostderr = to_stderr;
  EXPECT_THAT(received.substr(0, 200), testing::HasSubstr("] the first line\n"));
  EXPECT_LT(received.size(), 3 * BackgroundLog::kMaxBufferedBytes);
}

}  // namespace
}  // namespace ballast
