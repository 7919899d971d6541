#include "kube/cache/reflector.h"

#include <fmt/core.h>
#include <glog/logging.h>

#include <chrono>
#include <utility>

namespace ballast::kube {
namespace {

using std::chrono::seconds;

// Each page makes etcd count the keys that remain, so small pages are expensive.
constexpr std::string_view kPageSize = "2000";
constexpr seconds kPageTimeout{120};
constexpr seconds kAbsentKindPoll{10};

// HTTP/1.1 has no ping. The server ends each watch, so one that outlasts its time is half-open.
constexpr seconds kMinWatchTime{35};
constexpr seconds kMaxWatchTime{50};
constexpr seconds kWatchGrace{5};

// The time a resumed watch gets to deliver missed events, or an error, before it counts as current.
constexpr seconds kCatchUpTime{1};

}  // namespace

Reflector::Reflector(Client& client, Mode mode, WatchSpec spec, std::string scope, ObjectSink& sink,
                     std::function<void()> on_state)
    : client_(client),
      mode_(mode),
      spec_(std::move(spec)),
      scope_(std::move(scope)),
      sink_(sink),
      on_state_(std::move(on_state)),
      caught_up_timer_(loop_, [this] {
        backoff_.Reset();
        SetHealth(Ok{});
      }) {
  state_.heard_at = loop_.now();
  Resume();
}

void Reflector::Resume() {
  if (!version_.empty()) return Watch();
  epoch_ = sink_.BeginList();
  ListPage("");
}

Request Reflector::NewRequest(Lane lane, std::string_view metadata_kind) const {
  Request request{
      .lane = lane, .resource = spec_.resource.Name(), .path = spec_.resource.Path(scope_)};
  http::AddParameter(request.path, "labelSelector", spec_.label_selector);
  if (spec_.metadata_only) {
    request.accept =
        fmt::format("application/json;as={};g=meta.k8s.io;v=v1,application/json", metadata_kind);
  }
  return request;
}

void Reflector::ListPage(std::string_view continuation) {
  page_.emplace([this](JsonView item) { sink_.Upsert(item, ObjectSink::Source::kList); });
  Request request = NewRequest(Lane::kRead, "PartialObjectMetadataList");
  http::AddParameter(request.path, "limit", kPageSize);
  http::AddParameter(request.path, "continue", continuation);
  request.timeout = kPageTimeout;
  request.on_data = [this](std::string_view bytes) { return page_->Feed(bytes); };
  call_ = client_.Send(std::move(request), [this](const Reply& reply) { OnPage(reply); });
}

void Reflector::OnPage(const Reply& reply) {
  if (!reply && reply.error().code == kNotFound && spec_.may_be_absent) {
    sink_.RemoveUnlisted(scope_, epoch_);
    if (mode_ == Mode::kListAndWatch) retry_timer_.FireAfter(kAbsentKindPoll);
    return SetHealth(Ok{});
  }
  if (!reply) return Fail("list", reply.error());
  const Result<JsonDocument> list = page_->Finish();
  if (!list) return Fail("list", {.message = list.error().message});
  const JsonView metadata = list->root()["metadata"];
  if (const auto more = metadata["continue"].Text(); !more.empty()) return ListPage(more);
  version_ = metadata["resourceVersion"].Text();
  if (version_.empty()) return Fail("list", {.message = "the list has no resourceVersion"});
  sink_.RemoveUnlisted(scope_, epoch_);
  if (mode_ == Mode::kListAndWatch) Watch();
  SetHealth(Ok{});
}

void Reflector::Watch() {
  const auto length =
      std::chrono::floor<seconds>(loop_.RandomBetween(kMinWatchTime, kMaxWatchTime));
  events_.emplace([this](std::string_view line) { return OnEvent(line); });
  Request request = NewRequest(Lane::kWatch, "PartialObjectMetadata");
  http::AddParameter(request.path, "watch", "true");
  http::AddParameter(request.path, "allowWatchBookmarks", "true");
  http::AddParameter(request.path, "resourceVersion", version_);
  http::AddParameter(request.path, "timeoutSeconds", std::to_string(length.count()));
  request.timeout = length + kWatchGrace;
  request.idle_timeout = seconds{10};
  request.retry_when_told = false;  // Fail instead, so that the cache is marked stale.
  request.on_open = [this] { caught_up_timer_.FireAfter(kCatchUpTime); };
  request.on_data = [this](std::string_view bytes) {
    Result<Ok> taken = events_->Feed(bytes);
    if (!taken) version_.clear();  // Resuming would meet the same error or unreadable event.
    return taken;
  };
  watch_began_ = loop_.now();
  call_ = client_.Send(std::move(request), [this](const Reply& reply) { OnWatchEnd(reply); });
}

Result<Ok> Reflector::OnEvent(std::string_view line) {
  const Result<JsonDocument> event = JsonDocument::Parse(line);
  if (!event) return event.error();
  const std::string_view type = event->root()["type"].Text();
  const JsonView object = event->root()["object"];
  if (type == "ERROR") return Error{object["message"].String()};
  version_ = object["metadata"]["resourceVersion"].Text();
  if (version_.empty()) return Error{"malformed event: it has no resourceVersion"};
  state_.heard_at = loop_.now();
  if (type == "ADDED" || type == "MODIFIED") sink_.Upsert(object, ObjectSink::Source::kWatch);
  if (type == "DELETED") sink_.Remove(object);
  return Ok{};
}

void Reflector::OnWatchEnd(const Reply& reply) {
  caught_up_timer_.Cancel();
  if (reply && loop_.now() - watch_began_ > kCatchUpTime) {
    state_.heard_at = loop_.now();
    return Watch();
  }
  if (reply) return Fail("watch", {.message = "the server closed it at once"});
  // 504 is how the server says that our version is ahead of its own, as after a restore.
  constexpr int kGatewayTimeout = 504;
  const int code = reply.error().code;
  if (code == kGone || code == kNotFound || code == kGatewayTimeout) version_.clear();
  Fail("watch", reply.error());
}

void Reflector::Fail(std::string_view verb, const ApiError& error) {
  std::string message = fmt::format("cannot {} {}{}{}: {}", verb, spec_.resource.Name(),
                                    scope_.empty() ? "" : " in ", scope_, error.message);
  // A command that lists once reports the error itself.
  LOG_IF(WARNING, mode_ == Mode::kListAndWatch && state_.health != Error{message}) << message;
  retry_timer_.FireAfter(backoff_.Next(loop_, error.retry_after));
  SetHealth(Error{std::move(message)});
}

void Reflector::SetHealth(Loadable<Ok> health) {
  if (health) state_.heard_at = loop_.now();
  if (health == state_.health) return;
  LOG_IF(INFO, health && state_.health.failed()) << spec_.resource.Name() << " are current again";
  state_.synced |= static_cast<bool>(health);
  state_.health = std::move(health);
  on_state_();
}

}  // namespace ballast::kube
