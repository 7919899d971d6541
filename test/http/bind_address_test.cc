#include <gmock/gmock.h>

#include "http/listener.h"

namespace ballast::http {
namespace {

TEST(BindAddressTest, ReadsEachForm) {
  const struct {
    const char* text;
    const char* host;
    int port;
  } cases[] = {
      {"127.0.0.1:10290", "127.0.0.1", 10290},
      {"localhost:0", "127.0.0.1", 0},
      {"[::1]:65535", "::1", 65535},
      {":80", "", 80},
  };
  for (const auto& c : cases) {
    const Result<BindAddress> address = BindAddress::Parse(c.text);
    ASSERT_TRUE(address) << address.error().message;
    EXPECT_EQ(address->host, c.host);
    EXPECT_EQ(address->port, c.port);
  }
}

TEST(BindAddressTest, QuotesWhatItRefuses) {
  // "::1:80" is an address by itself, and "[]:80" must not open every interface.
  for (const char* text : {"10290", "127.0.0.1", "127.0.0.1:", ":65536", ":-1", ":80x", "[::1]",
                           "::1:80", "[]:80", "example.test:80", "http://127.0.0.1:80"}) {
    const Result<BindAddress> address = BindAddress::Parse(text);
    ASSERT_FALSE(address) << text;
    EXPECT_THAT(address.error().message, testing::HasSubstr(text));
  }
}

}  // namespace
}  // namespace ballast::http
