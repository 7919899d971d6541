#include "cluster/scale_writer.h"

#include <glog/logging.h>

#include "kube/codec/patch.h"

namespace ballast::cluster {

using scale_write::Command;
using scale_write::Event;

void ScaleWriter::Start(ScaleClient& target, const kube::Scale& seen, int replicas,
                        const RecordIntent& record_intent) {
  CHECK_GE(replicas, 0);
  target_ = &target;
  uid_ = seen.uid;
  version_ = seen.version;
  replicas_ = replicas;
  record_intent_ = &record_intent;
  read_backoff_.Reset();
  Handle(record_intent ? Event::kStartWithIntent : Event::kStart);
}

void ScaleWriter::Handle(Event event) {
  const std::optional<scale_write::Transition> step = Step(state_, event);
  CHECK(step) << "event " << static_cast<int>(event) << " in phase "
              << static_cast<int>(state_.phase);
  state_ = step->next;
  Execute(step->command);
  if (step->outcome == Outcome::kWritten) write_backoff_.Reset();
  // On copies, since the callback may destroy this.
  if (step->outcome != Outcome::kNone)
    OnOutcome{on_outcome_}(step->outcome, kube::ApiError(error_));
}

void ScaleWriter::Execute(Command command) {
  if (command == Command::kRecordIntent) {
    (*record_intent_)([this](const kube::JsonReply& reply) { OnWriteReply(reply); });
  } else if (command == Command::kPatch) {
    kube::Request request = target_->NewRequest(kube::Lane::kScale, kube::Method::kPatch);
    request.body = kube::EncodeScalePatch(version_, replicas_);
    request.retry_when_told = false;  // By then the decision would be old.
    call_ = target_->cluster().client().SendForJson(
        std::move(request), [this](const kube::JsonReply& reply) {
          if (reply) target_->NoteWrite(kube::DecodeScale(*reply));
          OnWriteReply(reply);
        });
  } else if (command == Command::kReadBack) {
    call_ = target_->cluster().client().SendForJson(
        target_->NewRequest(kube::Lane::kScale, kube::Method::kGet),
        [this](const kube::JsonReply& reply) { OnReadBack(reply); });
  } else if (command == Command::kWait) {
    Backoff& backoff =
        state_.phase == scale_write::Phase::kBackingOff ? write_backoff_ : read_backoff_;
    timer_.FireAfter(backoff.Next(timer_.loop(), retry_after_));
  }
}

void ScaleWriter::OnWriteReply(const kube::JsonReply& reply) {
  if (reply) return Handle(Event::kAccepted);
  error_ = reply.error();
  retry_after_ = error_.retry_after;
  if (error_.code == kube::kConflict) return Handle(Event::kConflict);
  const bool refused = error_.code == 0 ? error_.kind == kube::ApiError::Kind::kNotSent
                                        : error_.code < kube::kServerError;
  Handle(refused ? Event::kRefused : Event::kNoAnswer);
}

void ScaleWriter::OnReadBack(const kube::JsonReply& reply) {
  retry_after_ = (reply ? error_ : reply.error()).retry_after;
  if (!reply && reply.error().code != kube::kNotFound) return Handle(Event::kNoAnswer);
  if (!reply) {
    error_ = reply.error();
    return Handle(Event::kRefused);
  }
  kube::Scale scale = kube::DecodeScale(*reply);
  const bool ours = scale.uid == uid_ && scale.spec_replicas == replicas_;
  target_->NoteWrite(std::move(scale));
  if (state_.patch_conflicted)
    error_.message = "the target keeps changing before its scale can be written";
  Handle(ours ? Event::kFoundOurCount : Event::kFoundOtherCount);
}

}  // namespace ballast::cluster
