#include "metrics/query_pool.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <set>

#include "api/labels.h"
#include "kube/client.h"
#include "metrics/resource/usage_table.h"

namespace ballast::metrics {
namespace {

constexpr std::size_t kMaxPollsWithoutJitter = 32;
constexpr std::chrono::seconds kMaxRetryDelay{15};
// After so long in our own queue, a first query is reported.
constexpr std::chrono::seconds kMaxSilentWait{10};

// Whether all of it was measured before any of what we hold.
bool IsOutdated(const Samples& incoming, const Samples& held, Timestamp now) {
  if (incoming.empty() || held.empty()) return false;
  const auto time = [](const auto& each) { return each.second.at; };
  const std::optional<Timestamp> earliest = std::ranges::min(held, {}, time).second.at;
  return earliest && IsCredible(*earliest, now) &&
         std::ranges::all_of(incoming,
                             [&](const auto& each) { return time(each) && time(each) < earliest; });
}

// Samples of pods that are not cached yet go into `series`. Those of foreign pods are dropped.
void AssignToPods(const Samples& samples, const ReadRequest& request, Value& value) {
  std::vector<bool> matched(samples.size());
  const auto find = [&](const Pod* pod) -> std::optional<Sample> {
    const NameHash name = HashName(pod->name);
    const auto found = std::ranges::lower_bound(samples, name, {}, &Samples::value_type::first);
    if (found == samples.end() || found->first != name) return std::nullopt;
    matched[found - samples.begin()] = true;
    return found->second;
  };
  for (const Pod* pod : request.pods) value.per_pod.push_back(find(pod));
  for (const Pod* pod : request.foreign_pods) find(pod);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!matched[i]) value.series.push_back(samples[i].second);
  }
}

}  // namespace

// One query, and its latest answer.
class QueryPool::Poll {
 public:
  struct Reader {
    std::function<void(bool)> on_read;
    Duration period{};
  };

  Poll(QueryPool& pool, Polls::iterator entry, Query query, const kube::Client& cluster,
       NameHash owner)
      : pool_(pool), entry_(entry), query_(std::move(query)), cluster_(cluster), owner_(owner) {
    timer_.FireAfter({});
  }
  ~Poll() { pool_.polls_.erase(entry_); }

  void Add(const Reader& reader) {
    readers_.insert(&reader);
    if (answer_ && !call_) timer_.FireBy(asked_at_ + reader.period);
  }
  void Remove(const Reader& reader) { readers_.erase(&reader); }

  [[nodiscard]] const std::string& key() const { return query_.key; }

  Loadable<Value, MetricError> Read(const ReadRequest& request) const {
    if (IsHeldUpInQueue(request.rules)) return QueuedError();
    if (!answer_) return Pending{};
    if (!*answer_) return answer_->error();
    const bool late = call_ && IsLate(pool_.loop_.now() - asked_at_, took_);
    Value value{.id = id_, .stale = late || outdated_};
    AssignToPods(**answer_, request, value);
    return value;
  }

 private:
  [[nodiscard]] bool Failed(MetricError::Kind kind) const {
    return answer_ && !*answer_ && answer_->error().kind == kind;
  }

  // Whether our own queue is why there is nothing usable, or why a failure has not been put right.
  [[nodiscard]] bool IsHeldUpInQueue(const recommender::Rules& rules) const {
    if (!call_) return false;
    const Instant now = pool_.loop_.now();
    const Duration queued = sent_at_.value_or(now) - asked_at_;
    if (!answer_) return queued > kMaxSilentWait;
    return queued > kMaxWaitAfterFailure &&
           (!*answer_ || now - answered_at_ > rules.metrics_max_age / 2);
  }

  void Send() {
    asked_at_ = pool_.loop_.now();
    sent_at_.reset();
    call_ = query_.send({entry_->first.first, owner_,
                         [this] { sent_at_ = sent_at_.value_or(pool_.loop_.now()); },
                         [this](Answer answer) { OnAnswer(std::move(answer)); }});
  }

  void OnAnswer(Answer answer) {
    call_.reset();
    answered_at_ = pool_.loop_.now();
    took_ = answered_at_ - asked_at_;
    outdated_ =
        answer && answer_ && *answer_ && IsOutdated(*answer, **answer_, cluster_.now().wall);
    if (outdated_) answer = *answer_;
    // Only a sample's timestamp can show that an equal value is the same reading.
    const bool repeated =
        answer && answer_ && *answer_ && *answer == **answer_ &&
        std::ranges::all_of(*answer, [](const auto& each) { return each.second.at.has_value(); });
    if (!repeated) id_ = NewReadingId();

    Duration period = Duration::max();
    for (const Reader* reader : readers_) period = std::min(period, reader->period);
    // Polls that began together, as at start, would otherwise stay in one burst for ever.
    if (!answer_ && pool_.polls_.size() > kMaxPollsWithoutJitter)
      period = pool_.loop_.RandomBetween(period / 4, period);
    answer_ = std::move(answer);
    if (!*answer_ && !Failed(MetricError::Kind::kInvalid))
      period = std::min<Duration>(period, kMaxRetryDelay);
    timer_.FireAt(asked_at_ + period);
    for (const Reader* reader : readers_) reader->on_read(true);
  }

  QueryPool& pool_;
  Polls::iterator entry_;
  Query query_;
  const kube::Client& cluster_;
  NameHash owner_;
  std::set<const Reader*> readers_;
  std::optional<Answer> answer_;
  ReadingId id_{};
  bool outdated_ = false;  // The latest answer was older than `answer_`, and was dropped.
  Instant asked_at_;
  std::optional<Instant> sent_at_;
  Instant answered_at_;
  Duration took_{};  // By the latest answer, with its wait in the queue.
  Subscription call_;
  Timer timer_{pool_.loop_, [this] { Send(); }};
};

class QueryPool::PolledWatch final : public Watch {
 public:
  PolledWatch(QueryPool& pool, WatchRequest request, MakeQuery make_query)
      : pool_(pool),
        cluster_(request.cluster),
        ns_(request.ns),
        owner_(request.owner),
        make_query_(std::move(make_query)),
        reader_{std::move(request.on_read)} {}
  ~PolledWatch() override { Suspend(); }

  Loadable<Value, MetricError> Read(const ReadRequest& request) override {
    Loadable<Query, MetricError> query = make_query_(cluster_, ns_, request);
    if (query.failed()) Suspend();
    if (!query) return query.As<Value>();
    if (!poll_ || poll_->key() != query->key) {
      Suspend();
      const auto entry = pool_.polls_.try_emplace({std::string(ns_), query->key}).first;
      poll_ = entry->second.lock();
      if (!poll_)
        entry->second = poll_ =
            std::make_shared<Poll>(pool_, entry, std::move(*query), cluster_.client, owner_);
      reader_.period = request.rules.sync_period;
      poll_->Add(reader_);
    }
    return poll_->Read(request);
  }

  void Suspend() override {
    if (poll_) poll_->Remove(reader_);
    poll_.reset();
  }

 private:
  QueryPool& pool_;
  ClusterApis cluster_;
  std::string_view ns_;
  NameHash owner_;
  MakeQuery make_query_;
  Poll::Reader reader_;
  std::shared_ptr<Poll> poll_;
};

std::unique_ptr<Watch> QueryPool::StartWatch(WatchRequest request, MakeQuery make_query) {
  return std::make_unique<PolledWatch>(*this, std::move(request), std::move(make_query));
}

}  // namespace ballast::metrics
