#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "api/limits.h"
#include "encoding/json_view.h"
#include "http/transport.h"
#include "kube/cluster_clock.h"
#include "kube/resource.h"
#include "runtime/fair_queue.h"
#include "runtime/token_bucket.h"

namespace ballast::kube {

class Credentials;
struct Config;

// Each lane has a FairQueue of its own, so a slow one delays no other. Under the rate limit they
// take turns; the first two are exempt from it.
enum class Lane : std::uint8_t {
  kLease,
  kWatch,
  kScale,
  kRead,
  kDiscovery,
  kUsage,
  kQuery,
  kStatus,
  kEvent,
};

// kPostForm is a read whose parameters travel in the body.
enum class Method : std::uint8_t { kGet, kPost, kPut, kPatch, kPostForm };

struct Request {
  Lane lane = Lane::kRead;
  Method method = Method::kGet;
  std::string resource;  // For messages and counters, such as "deployments.apps/scale".
  std::string path;
  std::string body;  // JSON; a merge patch for kPatch. It must be safe to arrive twice.
  std::string accept = "application/json";
  // Both count from when the request leaves its queue. An open watch has no idle timeout.
  Duration timeout = std::chrono::seconds{10};
  Duration idle_timeout = std::chrono::seconds{15};
  bool retry_when_told = true;    // Whether to honour a Retry-After that fits in the timeout.
  std::function<void()> on_sent;  // If set, called each time that it leaves its queue.
  // If set, these get a successful response as it arrives, and the Reply is empty.
  std::function<void()> on_open;
  std::function<Result<Ok>(std::string_view)> on_data;
  // Whose share of the lane it uses. By default, the namespace in the path and the path itself.
  std::string ns;
  std::optional<NameHash> owner;
  std::size_t max_bytes = kMaxResponseBytes;  // Of a response that is not streamed.
};

struct ApiError {
  enum class Kind : std::uint8_t { kRefused, kNotSent, kBroken, kTimedOut };

  Kind kind = Kind::kRefused;
  int code = 0;  // The HTTP status, for kRefused.
  std::string message;
  Duration retry_after{};

  [[nodiscard]] ApiError Saying(std::string text) const {
    return {kind, code, std::move(text), retry_after};
  }
  bool operator==(const ApiError&) const = default;
};

inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kConflict = 409;
inline constexpr int kGone = 410;
inline constexpr int kTooManyRequests = 429;
inline constexpr int kServerError = 500;

using Reply = Result<std::string, ApiError>;
using JsonReply = Result<JsonView, ApiError>;

struct RateLimit {
  double per_second = 500;
  int burst = 1000;
};

// Sends requests to one server: queues, rate limit, credentials, deadlines and retries. Loop only.
// It must outlive its calls. A callback never runs before Send has returned.
class Client {
  class Job;
  struct Cancel {
    void operator()(Job* job) const;
  };

 public:
  // A request that is queued or under way. Dropping it cancels the request and its callback.
  using Call = std::unique_ptr<Job, Cancel>;
  // A status of 0 means no answer. `cluster` is empty except for a member cluster.
  using Observer =
      std::function<void(const Request& request, int status, std::string_view cluster)>;

  static Result<std::unique_ptr<Client>> Connect(EventLoop& loop, http::Transport& transport,
                                                 Config config, RateLimit limit);

  Client(EventLoop& loop, http::Transport& transport, std::unique_ptr<Credentials> credentials,
         RateLimit limit);
  ~Client();

  [[nodiscard]] Call Send(Request request, std::function<void(Reply)> on_reply);
  // The view is valid during the callback.
  [[nodiscard]] Call SendForJson(Request request, std::function<void(const JsonReply&)> on_reply);

  // Checked just before each write outside Lane::kLease is sent. Until it is set, all are refused.
  void GuardWrites(std::function<bool()> may_write) { hooks_->may_write = std::move(may_write); }
  void Observe(Observer observer) { hooks_->observer = std::move(observer); }

  // For a command that a person runs: the credential plugin may prompt, and has no deadline.
  void AllowLogin();
  // How long the credential plugin has run in all, which no deadline of a command should count.
  [[nodiscard]] Duration login_time() const;

  // Connects to another server, which shares this client's write guard and observer. The rate limit
  // is by default a copy of this client's.
  Result<std::unique_ptr<Client>> ConnectAlike(Config config, std::string cluster = "",
                                               std::optional<RateLimit> limit = {}) const;

  [[nodiscard]] EventLoop& loop() const { return loop_; }
  [[nodiscard]] http::Transport& transport() const { return transport_; }
  [[nodiscard]] Now now() const { return clock_.Read(); }
  [[nodiscard]] const Config& config() const;

 private:
  struct Hooks {
    std::function<bool()> may_write;
    Observer observer;
  };

  void Dispatch();
  http::ConnectionPool& Pool();
  void ProbeConnections();
  void DropConnections();

  EventLoop& loop_;
  http::Transport& transport_;
  RateLimit limit_;
  std::unique_ptr<Credentials> credentials_;
  std::unique_ptr<http::ConnectionPool> pool_;
  std::shared_ptr<http::TlsPolicy> pool_tls_;
  bool pool_is_spent_ = false;  // The next request replaces it.
  Instant answered_at_;         // When a response last began.
  std::deque<FairQueue> lanes_;
  Lane turn_ = Lane::kScale;  // Of the lanes under the rate limit.
  int sent_in_turn_ = 0;
  std::list<Job*> watches_;  // Those that have been sent.
  TokenBucket bucket_;
  ClusterClock clock_{loop_};
  std::shared_ptr<Hooks> hooks_ = std::make_shared<Hooks>();
  std::string cluster_;
  Timer budget_timer_{loop_, [this] { Dispatch(); }};
  Call probe_;
};

using Call = Client::Call;

}  // namespace ballast::kube
