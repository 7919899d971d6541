#include "kube/leader_election.h"

#include <fmt/core.h>
#include <glog/logging.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "api/arithmetic.h"
#include "encoding/json.h"
#include "kube/resource.h"

namespace ballast::kube {

std::string NewIdentity(EventLoop& loop) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:016x}", host.data(), loop.RandomBetween({}, Duration::max()).count());
}

LeaderElection::LeaderElection(Client& client, LeaseSettings settings, std::string identity,
                               std::function<void(Change)> on_change)
    : client_(client),
      settings_(std::move(settings)),
      on_change_(std::move(on_change)),
      identity_(std::move(identity)),
      deadline_timer_(client.loop(), [this] {
        leads_until_ = {};
        LOG(WARNING) << "no longer the leader: the Lease was not renewed in time";
        on_change_(Change::kLost);
      }) {
  Attempt();
}

void LeaderElection::Announce(std::string duties) {
  if (duties == duties_) return;
  duties_ = std::move(duties);
  duties_unsent_ = true;
  if (IsLeader() && !must_read_ && attempt_timer_.pending()) attempt_timer_.FireAfter({});
}

Request LeaderElection::NewRequest(Method method) const {
  return {.lane = Lane::kLease,
          .method = method,
          .resource = kLeases.Name(),
          .path = method == Method::kPost ? kLeases.Path(settings_.ns)
                                          : kLeases.Path(settings_.ns, settings_.name),
          .timeout = settings_.renew_deadline / 2};
}

Request LeaderElection::WriteRequest(const Record& record) const {
  Request request = NewRequest(record.version.empty() ? Method::kPost : Method::kPut);
  request.body = Serialize({{"metadata",
                             {{"name", settings_.name},
                              {"resourceVersion", record.version},
                              {"labels", {{kLeaseLabel, "true"}}},
                              {"annotations", {{kDutiesAnnotation, duties_}}}}},
                            {"spec",
                             {{"holderIdentity", record.holder},
                              {"leaseDurationSeconds", record.duration.count()},
                              {"acquireTime", record.acquired},
                              {"renewTime", record.renewed},
                              {"leaseTransitions", record.transitions}}}});
  return request;
}

void LeaderElection::Attempt() {
  if (!must_read_) return Claim();
  call_ = client_.SendForJson(NewRequest(Method::kGet),
                              [this](const JsonReply& reply) { OnRead(reply); });
}

void LeaderElection::Observe(JsonView lease) {
  const JsonView spec = lease["spec"];
  Record record{lease["metadata"]["resourceVersion"].String(),
                spec["holderIdentity"].String(),
                spec["acquireTime"].String(),
                spec["renewTime"].String(),
                std::chrono::seconds{spec["leaseDurationSeconds"].Int().value_or(0)},
                spec["leaseTransitions"].Int().value_or(0)};
  if (record.holder != record_.holder || record.renewed != record_.renewed)
    record_changed_at_ = client_.loop().now();
  LOG_IF(INFO,
         record.holder != record_.holder && record.holder != identity_ && !record.holder.empty())
      << "standing by: the leader is " << record.holder << ", by the Lease " << settings_.ns << '/'
      << settings_.name;
  record_ = std::move(record);
}

void LeaderElection::OnRead(const JsonReply& reply) {
  if (!reply && reply.error().code != kNotFound) return Retry(reply.error());
  if (reply) {
    Observe(*reply);
  } else {
    record_.version.clear();  // Whoever held a deleted Lease may still be acting on it.
  }
  const Instant now = client_.loop().now();
  const Instant free_at = record_changed_at_ + record_.duration;
  if (record_.holder.empty() || record_.holder == identity_ || now >= free_at) return Claim();
  leads_until_ = {};
  if (deadline_timer_.pending()) deadline_timer_.FireAt({});
  attempt_timer_.FireAt(std::min(free_at, now + settings_.retry_period));
}

void LeaderElection::Claim() {
  const Now now = client_.now();
  const bool was_ours = record_.holder == identity_;
  duties_unsent_ = false;
  Record next = record_;
  next.holder = identity_;
  next.renewed = FormatPreciseTimestamp(now.wall);
  next.duration = std::chrono::ceil<std::chrono::seconds>(settings_.duration);
  if (!was_ours) {
    next.acquired = next.renewed;
    if (!record_.version.empty()) next.transitions = Saturate<int>(Int128{next.transitions} + 1);
  }
  call_ = client_.SendForJson(WriteRequest(next),
                              [this, sent = now.instant, was_ours](const JsonReply& reply) {
                                OnClaimed(reply, sent, was_ours);
                              });
}

void LeaderElection::OnClaimed(const JsonReply& reply, Instant sent, bool was_ours) {
  if (!was_ours) has_led_ = false;
  if (!reply) return Retry(reply.error());
  Observe(*reply);
  must_read_ = false;
  last_error_.clear();
  // Counted from sending, since other candidates may have seen the renewal at any time after that.
  leads_until_ = sent + settings_.renew_deadline;
  attempt_timer_.FireAt(duties_unsent_ ? sent : sent + settings_.retry_period);
  const bool is_change = !deadline_timer_.pending() || !has_led_;
  deadline_timer_.FireAt(leads_until_);
  if (!is_change) return;
  LOG(INFO) << "became the leader, as " << identity_ << ", by the Lease " << settings_.ns << '/'
            << settings_.name;
  on_change_(std::exchange(has_led_, true) ? Change::kRegained : Change::kGained);
}

void LeaderElection::Retry(const ApiError& error) {
  // After a lost race or a lost reply, the next read tells who holds it.
  const bool read_at_once = error.code == kConflict && !must_read_;
  must_read_ = true;
  LOG_IF(WARNING,
         error.code != kConflict && std::exchange(last_error_, error.message) != error.message)
      << "cannot hold the Lease " << settings_.ns << '/' << settings_.name << ": " << error.message;
  attempt_timer_.FireAfter(read_at_once ? Duration{} : settings_.retry_period);
}

void LeaderElection::Release(std::function<void()> on_done) {
  attempt_timer_.Cancel();
  deadline_timer_.Cancel();
  leads_until_ = {};
  call_.reset();
  if (record_.holder != identity_) return on_done();
  // Read first: a renewal may have been under way.
  call_ = client_.SendForJson(
      NewRequest(Method::kGet), [this, on_done = std::move(on_done)](const JsonReply& reply) {
        if (reply) Observe(*reply);
        if (!reply || record_.holder != identity_) return on_done();
        record_.holder.clear();
        record_.duration = std::chrono::seconds{1};
        call_ =
            client_.Send(WriteRequest(record_), [on_done](const Reply& /*reply*/) { on_done(); });
      });
}

}  // namespace ballast::kube
