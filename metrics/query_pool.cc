#include "metrics/query_pool.h"

#include <set>

#include "metrics/resource/usage_table.h"

namespace ballast::metrics {
namespace {

constexpr std::chrono::seconds kQueryTimeout{10};
constexpr std::size_t kCrowd = 32;

}  // namespace

class QueryPool::Poll {
 public:
  Poll(QueryPool& pool, std::map<Key, std::weak_ptr<Poll>>::iterator entry, Query query)
      : pool_(pool), entry_(entry), query_(std::move(query)) {
    timer_.FireAfter({});
  }
  ~Poll() { pool_.polls_.erase(entry_); }

  void Add(QuerySubscription* subscriber) {
    subscribers_.insert(subscriber);
    if (answer_ && !call_) timer_.FireBy(asked_at_ + subscriber->period_);
  }
  void Remove(QuerySubscription* subscriber) { subscribers_.erase(subscriber); }

  [[nodiscard]] const Query& query() const { return query_; }
  [[nodiscard]] ReadingId id() const { return id_; }

  [[nodiscard]] const Answer* answer() const {
    static const Answer overdue{"the query is still waiting behind others that do not answer"};
    const bool is_overdue = call_ && SteadyNow() - asked_at_ > 2 * kQueryTimeout;
    if (is_overdue && (!answer_ || answer_->failure.empty())) return &overdue;
    return answer_ ? &*answer_ : nullptr;
  }

 private:
  void Ask() {
    asked_at_ = SteadyNow();
    call_ = query_.client->SendForJson(
        {.lane = timed_out_ ? kube::Lane::kSlowQuery : kube::Lane::kQuery,
         .method = query_.form.empty() ? kube::Method::kGet : kube::Method::kPostForm,
         .resource = query_.api,
         .path = query_.path,
         .body = query_.form,
         .timeout = kQueryTimeout},
        [this](const kube::JsonReply& reply) { OnReply(reply); });
  }

  void OnReply(const kube::JsonReply& reply) {
    call_.reset();
    timed_out_ = !reply && reply.error().kind == kube::ApiError::Kind::kTimedOut;
    Answer answer = reply ? query_.decode(*reply)
                          : Answer{"cannot query " + query_.api + ": " + reply.error().message};
    const bool dated = std::ranges::all_of(
        answer.samples, [](const auto& each) { return each.second.at.has_value(); });
    if (!dated || answer != answer_) id_ = NewReadingId();

    Duration period = Duration::max();
    for (const QuerySubscription* subscriber : subscribers_)
      period = std::min(period, subscriber->period_);
    // Polls that began together, as at start, would otherwise stay in one burst for ever.
    if (!answer_ && pool_.polls_.size() > kCrowd) period = RandomBetween(period / 4, period);
    // After a fault the next try comes soon enough for work to resume promptly.
    if (!reply) period = std::min<Duration>(period, std::chrono::seconds{15});
    timer_.FireAt(asked_at_ + period);
    answer_ = std::move(answer);
    for (const QuerySubscription* subscriber : subscribers_) subscriber->on_answer_();
  }

  QueryPool& pool_;
  std::map<Key, std::weak_ptr<Poll>>::iterator entry_;
  Query query_;
  std::set<QuerySubscription*> subscribers_;
  std::optional<Answer> answer_;
  ReadingId id_{};
  Instant asked_at_;
  bool timed_out_ = false;
  kube::Call call_;
  Timer timer_{[this] { Ask(); }};
};

QueryPool::QuerySubscription::QuerySubscription(QueryPool& pool, std::string_view ns, Query query,
                                                Duration period, std::function<void()> on_answer)
    : period_(period), on_answer_(std::move(on_answer)) {
  const auto entry =
      pool.polls_.try_emplace({query.client, std::string(ns), query.path + query.form}).first;
  poll_ = entry->second.lock();
  if (!poll_) entry->second = poll_ = std::make_shared<Poll>(pool, entry, std::move(query));
  poll_->Add(this);
}

QueryPool::QuerySubscription::~QuerySubscription() { poll_->Remove(this); }

const Query& QueryPool::QuerySubscription::query() const { return poll_->query(); }
const Answer* QueryPool::QuerySubscription::answer() const { return poll_->answer(); }
ReadingId QueryPool::QuerySubscription::id() const { return poll_->id(); }

}  // namespace ballast::metrics
