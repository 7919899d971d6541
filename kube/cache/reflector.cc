#include "kube/cache/reflector.h"

#include <fmt/core.h>
#include <glog/logging.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "api/limits.h"

namespace ballast::kube {
namespace {

using std::chrono::seconds;

// Each page makes etcd count the keys that remain, so small pages are expensive.
constexpr int kPageSize = 2000;
constexpr int kMinPageSize = 16;
constexpr int kPageSizeStep = 5;
constexpr seconds kPageTimeout{120};
constexpr seconds kAbsentKindPoll{10};
constexpr seconds kForbiddenKindPoll{60};

// HTTP/1.1 has no ping. The server ends each watch, so one that outlasts its time is half-open.
constexpr seconds kMinWatchTime{35};
constexpr seconds kMaxWatchTime{50};
constexpr seconds kWatchGrace{5};

// The time a resumed watch gets to deliver missed events, or an error, before it counts as current.
constexpr seconds kCatchUpTime{1};

// After a restore of etcd, the server accepts a watch from a version that it has yet to reach, and
// stays silent. So silence is checked at once after a failure, and otherwise after this long.
constexpr seconds kMaxUncheckedSilence{300};

constexpr int kGatewayTimeout = 504;

// The server may be down for a restore, after which it can pass our version before we are back.
bool MayBeDown(const ApiError& error) {
  return error.kind == ApiError::Kind::kBroken || error.kind == ApiError::Kind::kTimedOut ||
         error.code > kServerError;
}

}  // namespace

Reflector::Reflector(Client& client, Mode mode, WatchSpec spec, std::string scope, ObjectSink& sink,
                     std::function<void()> on_state)
    : client_(client),
      mode_(mode),
      spec_(std::move(spec)),
      scope_(std::move(scope)),
      sink_(sink),
      on_state_(std::move(on_state)),
      page_size_(kPageSize) {
  state_.heard_at = loop_.now();
  Resume();
}

void Reflector::Resume() {
  if (!version_.empty()) return Watch();
  if (continuation_.empty()) epoch_ = sink_.BeginList();
  ListPage();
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

void Reflector::ListPage() {
  page_.emplace([this](JsonView item, const Error* unreadable) {
    Upsert(item, ObjectSink::Source::kList, unreadable);
  });
  Request request = NewRequest(Lane::kRead, "PartialObjectMetadataList");
  http::AddParameter(request.path, "limit", std::to_string(page_size_));
  http::AddParameter(request.path, "continue", continuation_);
  request.timeout = kPageTimeout;
  request.on_data = [this](std::string_view bytes) { return page_->Feed(bytes); };
  call_ = client_.Send(std::move(request), [this](const Reply& reply) { OnPage(reply); });
}

void Reflector::OnPage(const Reply& reply) {
  if (!reply && reply.error().code == kNotFound && spec_.may_be_absent) {
    continuation_.clear();
    sink_.RemoveUnlisted(scope_, epoch_);
    if (mode_ == Mode::kListAndWatch) retry_timer_.FireAfter(kAbsentKindPoll);
    return SetHealth(Ok{});
  }
  if (!reply) return FailPage(reply.error());
  const Result<JsonDocument> list = page_->Finish();
  if (!list) return FailPage({.message = list.error().message});
  const JsonView metadata = list->root()["metadata"];
  if (page_->bytes_fed() < kMaxObjectBytes / kPageSizeStep)
    page_size_ = std::min(page_size_ * kPageSizeStep, kPageSize);
  continuation_ = metadata["continue"].Text();
  if (!continuation_.empty()) return ListPage();
  version_ = metadata["resourceVersion"].Text();
  if (version_.empty()) return Fail("list", {.message = "the list has no resourceVersion"});
  version_confirmed_at_ = loop_.now();
  sink_.RemoveUnlisted(scope_, epoch_);
  if (mode_ == Mode::kListAndWatch) Watch();
  SetHealth(Ok{});
}

// Many large objects can take a page past our limits or the server's. That page is then asked for
// in smaller parts. After any other failure the list begins again.
void Reflector::FailPage(const ApiError& error) {
  const bool too_large = page_->bytes_fed() > kMaxObjectBytes || error.code == kGatewayTimeout ||
                         error.kind == ApiError::Kind::kTimedOut;
  if (too_large && page_size_ > kMinPageSize) {
    page_size_ /= kPageSizeStep;
  } else {
    continuation_.clear();
  }
  Fail("list", error);
}

void Reflector::Watch() {
  const auto length =
      std::chrono::floor<seconds>(loop_.RandomBetween(kMinWatchTime, kMaxWatchTime));
  events_.emplace(std::bind_front(&Reflector::OnEvent, this));
  Request request = NewRequest(Lane::kWatch, "PartialObjectMetadata");
  http::AddParameter(request.path, "watch", "true");
  http::AddParameter(request.path, "allowWatchBookmarks", "true");
  http::AddParameter(request.path, "resourceVersion", version_);
  http::AddParameter(request.path, "timeoutSeconds", std::to_string(length.count()));
  request.timeout = length + kWatchGrace;
  request.idle_timeout = seconds{10};
  request.retry_when_told = false;  // Fail instead, so that the cache is marked stale.
  watch_opened_ = false;
  request.on_open = [this] {
    watch_opened_ = true;
    caught_up_timer_.FireAfter(kCatchUpTime);
  };
  request.on_data = [this](std::string_view bytes) {
    Result<Ok> taken = events_->Feed(bytes);
    if (!taken) version_.clear();  // Resuming would meet the same error or unreadable event.
    return taken;
  };
  watch_began_ = loop_.now();
  call_ = client_.Send(std::move(request), [this](const Reply& reply) { OnWatchEnd(reply); });
}

Result<Ok> Reflector::OnEvent(JsonView event, const Error* unreadable) {
  const std::string_view type = event["type"].Text();
  const JsonView object = event["object"];
  if (type == "ERROR") return Error{object["message"].String()};
  version_ = object["metadata"]["resourceVersion"].Text();
  if (version_.empty()) return Error{"malformed event: it has no resourceVersion"};
  version_confirmed_at_ = state_.heard_at = loop_.now();
  if (type == "ADDED" || type == "MODIFIED") Upsert(object, ObjectSink::Source::kWatch, unreadable);
  if (type == "DELETED") sink_.Remove(object);
  return Ok{};
}

void Reflector::Upsert(JsonView object, ObjectSink::Source source, const Error* unreadable) {
  if (unreadable == nullptr) return sink_.Upsert(object, source);
  const JsonView metadata = object["metadata"];
  Error why{fmt::format("cannot read {} {}/{}: {}", spec_.resource.Name(),
                        metadata["namespace"].Text(), metadata["name"].Text(),
                        unreadable->message)};
  LOG_EVERY_T(WARNING, 10) << why.message;
  sink_.SetAside(object, source, std::move(why));
}

void Reflector::OnCaughtUp() {
  if (version_confirmed_at_ < loop_.now() - kMaxUncheckedSilence) return CheckVersion();
  backoff_.Reset();
  SetHealth(Ok{});
}

void Reflector::CheckVersion() {
  page_.emplace([](JsonView /*item*/, const Error* /*unreadable*/) {});
  Request request = NewRequest(Lane::kRead, "PartialObjectMetadataList");
  http::AddParameter(request.path, "limit", "1");
  request.on_data = [this](std::string_view bytes) { return page_->Feed(bytes); };
  version_check_ = client_.Send(std::move(request), [this, ours = version_](const Reply& reply) {
    // With no failure before it, the check was routine, and can wait for the next watch.
    if (!reply && version_confirmed_at_) return;
    if (!reply) return Fail("watch", reply.error());
    const Result<JsonDocument> list = page_->Finish();
    if (!list) return Fail("watch", {.message = list.error().message});
    if (IsOlderVersion(list->root()["metadata"]["resourceVersion"].Text(), ours)) {
      version_.clear();
      return Fail("watch", {.message = "the server has gone back to an earlier version"});
    }
    version_confirmed_at_ = loop_.now();
    OnCaughtUp();
  });
}

void Reflector::OnWatchEnd(const Reply& reply) {
  caught_up_timer_.Cancel();
  version_check_.reset();
  if (reply && loop_.now() - watch_began_ > kCatchUpTime) {
    state_.heard_at = loop_.now();
    return Watch();
  }
  if (reply) return Fail("watch", {.message = "the server closed it at once"});
  const int code = reply.error().code;
  if (code == kGone || code == kNotFound || (!watch_opened_ && MayBeDown(reply.error())))
    version_.clear();
  Fail("watch", reply.error());
}

void Reflector::Fail(std::string_view verb, const ApiError& error) {
  std::string message = fmt::format("cannot {} {}{}{}: {}", verb, spec_.resource.Name(),
                                    scope_.empty() ? "" : " in ", scope_, error.message);
  // A command that lists once reports the error itself.
  LOG_IF(WARNING, mode_ == Mode::kListAndWatch && state_.health != Error{message}) << message;
  call_.reset();
  version_confirmed_at_.reset();
  state_.forbidden = error.code == kForbidden;
  retry_timer_.FireAfter(state_.forbidden && spec_.may_be_forbidden
                             ? kForbiddenKindPoll
                             : backoff_.Next(loop_, error.retry_after));
  SetHealth(Error{std::move(message)});
}

void Reflector::SetHealth(Loadable<Ok> health) {
  if (health) state_.heard_at = loop_.now();
  state_.forbidden &= health.failed();
  if (health == state_.health) return;
  LOG_IF(INFO, health && state_.health.failed()) << spec_.resource.Name() << " are current again";
  state_.synced |= static_cast<bool>(health);
  state_.health = std::move(health);
  on_state_();
}

}  // namespace ballast::kube
