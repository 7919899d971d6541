#include "cluster/scale_write.h"

namespace ballast::cluster::scale_write {

std::optional<Transition> Step(State state, Event event) {
  using enum Event;
  const auto to = [&](Phase phase, Command command, Outcome outcome = Outcome::kNone) {
    return Transition{{phase, state.patch_conflicted, state.conflicts}, command, outcome};
  };
  const auto end = [&](Phase phase, Outcome outcome) {
    return Transition{{phase, false, outcome == Outcome::kWritten ? 0 : state.conflicts},
                      phase == Phase::kBackingOff ? Command::kWait : Command::kNone,
                      outcome};
  };

  // Once the patch has left, it has to be seen to its end whatever the spec says.
  if (event == kSpecChanged)
    return to(state.phase == Phase::kRecordingIntent ? Phase::kCancelling : state.phase,
              Command::kNone);

  switch (state.phase) {
    case Phase::kIdle:
      if (event == kStart) return to(Phase::kPatching, Command::kPatch);
      if (event == kStartWithIntent) return to(Phase::kRecordingIntent, Command::kRecordIntent);
      break;

    case Phase::kRecordingIntent:
    case Phase::kCancelling:
      if (event == kAccepted && state.phase == Phase::kCancelling)
        return end(Phase::kIdle, Outcome::kDropped);
      if (event == kAccepted) return to(Phase::kPatching, Command::kPatch);
      // The wait lets the watch bring the autoscaler's newer version.
      if (event == kConflict) return end(Phase::kBackingOff, Outcome::kDropped);
      if (event == kRefused || event == kNoAnswer) return end(Phase::kBackingOff, Outcome::kFailed);
      break;

    case Phase::kPatching:
      if (event == kAccepted) return end(Phase::kIdle, Outcome::kWritten);
      if (event == kRefused) return end(Phase::kBackingOff, Outcome::kFailed);
      // A conflict can be with our own patch, which the HTTP library may have sent twice.
      state.patch_conflicted = event == kConflict;
      if (event == kConflict || event == kNoAnswer)
        return to(Phase::kReadingBack, Command::kReadBack);
      break;

    case Phase::kReadingBack:
    case Phase::kOutcomeUnknown:
      if (event == kFoundOurCount) return end(Phase::kIdle, Outcome::kWritten);
      if (event == kFoundOtherCount && state.patch_conflicted && ++state.conflicts < kMaxConflicts)
        return end(Phase::kIdle, Outcome::kDropped);
      if (event == kFoundOtherCount || event == kRefused)
        return end(Phase::kBackingOff, Outcome::kFailed);
      if (event == kNoAnswer) {
        return to(Phase::kOutcomeUnknown, Command::kWait,
                  state.phase == Phase::kReadingBack ? Outcome::kUnknown : Outcome::kNone);
      }
      if (event == kTimer && state.phase == Phase::kOutcomeUnknown)
        return to(state.phase, Command::kReadBack);
      break;

    case Phase::kBackingOff:
      if (event == kTimer) return end(Phase::kIdle, Outcome::kReady);
      break;
  }
  return std::nullopt;
}

}  // namespace ballast::cluster::scale_write
