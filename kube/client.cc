#include "kube/client.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "api/limits.h"
#include "kube/credentials.h"

namespace ballast::kube {
namespace {

using Kind = ApiError::Kind;

struct LaneInfo {
  FairQueue::Limits limits;
  int turn = 0;  // How many requests it sends in a row under the rate limit.
};

constexpr auto kLanes = std::to_array<LaneInfo>({
    /*kLease=*/{{4}},
    /*kWatch=*/{{4096}},
    /*kScale=*/{{128, 32}, 8},
    /*kRead=*/{{16, 8}, 2},
    /*kDiscovery=*/{{16, 8}, 1},
    /*kUsage=*/{{16, 16}, 2},
    // One namespace's queries stay under the 245 seats that an API server has for them by default.
    /*kQuery=*/{{208, 64}, 2},
    /*kStatus=*/{{16, 8}, 2},
    /*kEvent=*/{{2, 2}, 1},
});

constexpr std::size_t IndexOf(Lane lane) { return static_cast<std::size_t>(lane); }

constexpr std::chrono::seconds kProbeTimeout{5};

struct MethodInfo {
  const char* name;
  const char* content_type;
  bool writes;
};

constexpr auto kMethods = std::to_array<MethodInfo>({
    {"GET", "", false},
    {"POST", "application/json", true},
    {"PUT", "application/json", true},
    {"PATCH", "application/merge-patch+json", true},
    {"POST", "application/x-www-form-urlencoded", false},
});

const MethodInfo& MethodInfoOf(Method method) {
  return kMethods.at(static_cast<std::size_t>(method));
}

// The API server may proxy these to a metrics adapter, so their timeouts and Date headers say
// nothing about the API server itself.
bool IsForwarded(Lane lane) { return lane >= Lane::kDiscovery && lane <= Lane::kQuery; }

std::string_view NamespaceIn(std::string_view path) {
  constexpr std::string_view kMarker = "/namespaces/";
  const std::size_t marker = path.find(kMarker);
  if (marker == std::string_view::npos) return {};
  path.remove_prefix(marker + kMarker.size());
  return path.substr(0, path.find('/'));
}

FairQueue::Flow FlowOf(const Request& request) {
  const NameHash work =
      HashLabel(request.path, request.method == Method::kPostForm ? request.body : "");
  FairQueue::Flow flow{HashName(request.ns.empty() ? NamespaceIn(request.path) : request.ns),
                       request.owner.value_or(work), work};
  // Metrics and lists may be slow for good reason, so only a timeout is an offence.
  if (IsForwarded(request.lane) || request.on_data)
    flow.patience = std::min(request.timeout, request.idle_timeout);
  return flow;
}

// The server's message if it sent one, cut to one short line.
std::string DescribeRefusal(int status, std::string_view body, const http::Url& server) {
  if (status / 100 == 3) return fmt::format("HTTP {}: redirects are not followed", status);
  const Result<JsonDocument> document = JsonDocument::Parse(body);
  const JsonView root = document ? document->root() : JsonView();
  const std::string text =
      server.Redact(document ? root[root["message"] ? "message" : "error"].Text() : body);
  constexpr std::size_t kMaxLength = 512;
  return fmt::format("{} (HTTP {})",
                     text.substr(0, std::min(text.find_first_of("\r\n"), kMaxLength)), status);
}

}  // namespace

// One request, through all its attempts.
class Client::Job final : public http::Receiver {
 public:
  Job(Client& client, Request request, std::function<void(Reply)> on_reply)
      : client_(client),
        request_(std::move(request)),
        on_reply_(std::move(on_reply)),
        ticket_(client.lanes_[IndexOf(request_.lane)], FlowOf(request_), [this] { Start(); }) {
    ticket_.Wait();
  }
  ~Job() override { Unlist(); }

  void Start() {
    const Instant now = received_at_ = sent_at_ = client_.loop_.now();
    deadline_ = now + time_left_;
    head_ = {};
    body_.clear();
    if (const std::string& problem = client_.credentials_->problem(); !problem.empty()) {
      return Abort({Kind::kNotSent, 0, problem});
    }
    if (MethodInfoOf(request_.method).writes && request_.lane != Lane::kLease &&
        !(client_.hooks_->may_write && client_.hooks_->may_write())) {
      // An earlier attempt may have been applied.
      return Abort(
          {retries_ == 0 ? Kind::kNotSent : Kind::kBroken, 0, "this process is not the leader"});
    }
    exchange_ = client_.Pool().Start(ToHttp(), *this);
    if (request_.lane == Lane::kWatch) client_.watches_.push_back(this);
    timer_.FireAt(GiveUpAt());
    if (request_.on_sent) request_.on_sent();
  }

  // Fails the job from the timer, so that its callback does not run inside the caller.
  void Abort(ApiError error) {
    exchange_.reset();
    abort_ = std::move(error);
    timer_.FireAt({});
  }

  void OnHead(const http::ResponseHead& head) override {
    head_ = head;
    client_.answered_at_ = received_at_ = client_.loop_.now();
    if (head.date && Succeeded() && !IsForwarded(request_.lane))
      client_.clock_.Observe(*head.date, sent_at_);
    // The server counts a watch's time from when it admits it.
    if (Succeeded() && request_.lane == Lane::kWatch) deadline_ = received_at_ + request_.timeout;
    if (Succeeded() && request_.on_open) request_.on_open();
  }

  Result<Ok> OnData(std::string_view bytes) override {
    received_at_ = client_.loop_.now();
    if (Succeeded() && request_.on_data) return request_.on_data(bytes);
    if (body_.size() + bytes.size() > request_.max_bytes) {
      return Error{
          fmt::format("the response is over the limit of {} MiB", request_.max_bytes / kMebibyte)};
    }
    body_ += bytes;
    return Ok{};
  }

  void OnEnd(const Result<Ok>& outcome) override {
    // A first break is most often a connection that was closed while idle.
    if (!outcome && head_.status == 0)
      exchange_->DoubtAddress(retries_ == 0 ? http::Doubt::kSlight : http::Doubt::kStrong);
    exchange_.reset();
    Report(head_.status);
    if (!outcome) return OnBroken(outcome.error());
    if (Succeeded()) return Finish(std::move(body_));
    if (head_.status == kUnauthorized) {
      client_.credentials_->Invalidate();
      if (retries_ == 0) {
        // A login may take longer than the request had.
        deadline_ = client_.loop_.now() + request_.timeout;
        return RetryAfter({});
      }
    }
    constexpr int kMaxRetries = 5;
    const bool overloaded = head_.status == kTooManyRequests || head_.status >= kServerError;
    if (overloaded && request_.retry_when_told && head_.retry_after && retries_ < kMaxRetries &&
        client_.loop_.now() + *head_.retry_after + std::chrono::seconds{1} < deadline_) {
      return RetryAfter(*head_.retry_after);
    }
    Finish(ApiError{Kind::kRefused, head_.status,
                    DescribeRefusal(head_.status, body_, client_.config().server),
                    head_.retry_after.value_or(Duration{})});
  }

 private:
  [[nodiscard]] bool Succeeded() const { return head_.status / 100 == 2; }

  [[nodiscard]] Instant GiveUpAt() const {
    const bool may_be_idle = request_.lane == Lane::kWatch && Succeeded();
    return may_be_idle ? deadline_ : std::min(deadline_, received_at_ + request_.idle_timeout);
  }

  [[nodiscard]] http::Request ToHttp() const {
    http::Request message{.method = MethodInfoOf(request_.method).name,
                          .target = client_.config().server.WithQuery(request_.path),
                          .headers = client_.config().headers,
                          .body = request_.body,
                          .content_type = MethodInfoOf(request_.method).content_type};
    message.headers.emplace_back("Accept", request_.accept);
    // The API server compresses only for exactly this value.
    if (request_.on_data) message.headers.emplace_back("Accept-Encoding", "gzip");
    if (const std::string& token = client_.credentials_->token(); !token.empty()) {
      message.headers.emplace_back("Authorization", "Bearer " + token);
    }
    return message;
  }

  void OnBroken(const Error& error) {
    if (head_.status != 0) return Finish(ApiError{Kind::kBroken, 0, error.message});
    // The pooled connection may have been closed while idle, and then so have the others.
    if (retries_ == 0) {
      client_.pool_is_spent_ = true;
      return RetryAfter({});
    }
    Finish(ApiError{
        Kind::kBroken, 0,
        fmt::format("cannot reach {}: {}", client_.config().server.Origin(), error.message)});
  }

  void Unlist() {
    if (request_.lane == Lane::kWatch) client_.watches_.remove(this);
  }

  void Report(int status) const {
    if (client_.hooks_->observer) client_.hooks_->observer(request_, status, client_.cluster_);
  }

  void RetryAfter(Duration delay) {
    ++retries_;
    time_left_ = deadline_ - (client_.loop_.now() + delay);
    Unlist();
    ticket_.Leave();
    timer_.FireAfter(delay);
  }

  void OnTimer() {
    if (abort_) return Finish(*abort_);
    if (!exchange_) return ticket_.Wait();
    const Instant now = client_.loop_.now();
    if (now < GiveUpAt()) return timer_.FireAt(GiveUpAt());
    Report(0);
    // While other requests are answered, one that hangs is itself at fault.
    if (client_.answered_at_ <= received_at_) exchange_->DoubtAddress(http::Doubt::kStrong);
    // Nothing but a dead connection keeps an open watch silent past the end that it asked for.
    if (request_.lane == Lane::kWatch && Succeeded() && now - received_at_ >= kProbeTimeout) {
      client_.DropConnections();
    } else if (!IsForwarded(request_.lane)) {
      client_.ProbeConnections();
    }
    Finish(
        ApiError{Kind::kTimedOut, 0, "timed out waiting for " + client_.config().server.Origin()});
  }

  // The callback may destroy this job, so nothing may follow it.
  void Finish(Reply reply) {
    exchange_.reset();
    timer_.Cancel();
    ticket_.Leave();
    Unlist();
    request_ = {};
    std::exchange(on_reply_, nullptr)(std::move(reply));
  }

  Client& client_;
  Request request_;
  std::function<void(Reply)> on_reply_;
  FairQueue::Ticket ticket_;
  std::unique_ptr<http::Exchange> exchange_;
  http::ResponseHead head_;
  std::string body_;
  std::optional<ApiError> abort_;
  int retries_ = 0;
  Instant sent_at_;
  Instant received_at_;
  Instant deadline_;
  Duration time_left_ = request_.timeout;  // It does not run while the job is in the queue.
  Timer timer_{client_.loop_, [this] { OnTimer(); }};
};

void Client::Cancel::operator()(Job* job) const { delete job; }

Result<std::unique_ptr<Client>> Client::Connect(EventLoop& loop, http::Transport& transport,
                                                Config config, RateLimit limit) {
  auto credentials = Credentials::Load(loop, std::move(config));
  if (!credentials) return credentials.error();
  return std::make_unique<Client>(loop, transport, std::move(*credentials), limit);
}

Result<std::unique_ptr<Client>> Client::ConnectAlike(Config config, std::string cluster,
                                                     std::optional<RateLimit> limit) const {
  auto other = Connect(loop_, transport_, std::move(config), limit.value_or(limit_));
  if (other) {
    (*other)->hooks_ = hooks_;
    (*other)->cluster_ = std::move(cluster);
  }
  return other;
}

Client::Client(EventLoop& loop, http::Transport& transport,
               std::unique_ptr<Credentials> credentials, RateLimit limit)
    : loop_(loop),
      transport_(transport),
      limit_(limit),
      credentials_(std::move(credentials)),
      bucket_(limit.per_second, limit.burst, loop.now()) {
  for (const LaneInfo& lane : kLanes)
    lanes_.emplace_back(loop, lane.limits, [this] { Dispatch(); });
}

const Config& Client::config() const { return credentials_->config(); }

Client::~Client() = default;

void Client::AllowLogin() { credentials_->AllowLogin(); }

Duration Client::login_time() const { return credentials_->plugin_time(); }

Call Client::Send(Request request, std::function<void(Reply)> on_reply) {
  loop_.CheckOnLoop();
  return Call(new Job(*this, std::move(request), std::move(on_reply)));
}

Call Client::SendForJson(Request request, std::function<void(const JsonReply&)> on_reply) {
  return Send(std::move(request), [on_reply = std::move(on_reply)](const Reply& reply) {
    if (!reply) return on_reply(reply.error());
    const Result<JsonDocument> document = JsonDocument::Parse(*reply);
    if (!document) return on_reply(ApiError{Kind::kBroken, 0, document.error().message});
    on_reply(document->root());
  });
}

void Client::Dispatch() {
  if (!credentials_->Prepare([this] { Dispatch(); })) return;
  while (lanes_[IndexOf(Lane::kLease)].AdmitNext() || lanes_[IndexOf(Lane::kWatch)].AdmitNext()) {
  }
  for (std::size_t passed = 0; passed <= lanes_.size();) {
    FairQueue& lane = lanes_[IndexOf(turn_)];
    if (sent_in_turn_ < kLanes.at(IndexOf(turn_)).turn && lane.CanAdmit()) {
      if (!bucket_.TryTake(loop_.now())) return budget_timer_.FireBy(bucket_.NextAt());
      ++sent_in_turn_;
      passed = 0;
      lane.AdmitNext();
    } else {
      turn_ = turn_ == Lane::kEvent ? Lane::kScale : static_cast<Lane>(IndexOf(turn_) + 1);
      sent_in_turn_ = 0;
      ++passed;
    }
  }
  turn_ = Lane::kScale;
}

http::ConnectionPool& Client::Pool() {
  if (!pool_ || pool_is_spent_ || pool_tls_ != credentials_->tls()) {
    pool_tls_ = credentials_->tls();
    pool_is_spent_ = false;
    pool_ = pool_ ? transport_.Reconnect(*pool_, config().endpoint(), pool_tls_)
                  : transport_.Connect(config().endpoint(), pool_tls_);
  }
  return *pool_;
}

// A request may hang in an admission webhook or on a dead connection. One that passes no webhook,
// sent over the same pool, tells which.
void Client::ProbeConnections() {
  if (probe_) return;
  pool_is_spent_ |= watches_.empty();
  if (watches_.empty()) return;
  probe_ = Send({.lane = Lane::kLease,
                 .resource = "version",
                 .path = "/version",
                 .timeout = kProbeTimeout,
                 .retry_when_told = false,
                 .on_sent = [this] { pool_is_spent_ = true; }},
                [this](const Reply& reply) {
                  probe_.reset();
                  if (!reply && reply.error().kind == Kind::kTimedOut) DropConnections();
                });
}

// When one connection has gone silent, the others that took the same path usually have too. A watch
// cannot tell that from a quiet cluster, and resuming it costs little.
void Client::DropConnections() {
  pool_is_spent_ = true;
  for (Job* watch : watches_) {
    watch->Abort(
        {Kind::kTimedOut, 0, "a connection to " + config().server.Origin() + " has gone silent"});
  }
}

}  // namespace ballast::kube
