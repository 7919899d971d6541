#include "cluster/scale_write.h"

#include <gtest/gtest.h>

namespace ballast::cluster::scale_write {
namespace {

struct Row {
  Phase from;
  Event event;
  Phase to;
  Command command = Command::kNone;
  Outcome outcome = Outcome::kNone;
};

// Every transition from a state with no conflict behind it. Any other pair is impossible.
constexpr Row kRows[] = {
    {Phase::kIdle, Event::kStart, Phase::kPatching, Command::kPatch},
    {Phase::kIdle, Event::kStartWithIntent, Phase::kRecordingIntent, Command::kRecordIntent},
    {Phase::kIdle, Event::kSpecChanged, Phase::kIdle},

    {Phase::kRecordingIntent, Event::kAccepted, Phase::kPatching, Command::kPatch},
    {Phase::kRecordingIntent, Event::kSpecChanged, Phase::kCancelling},
    {Phase::kRecordingIntent, Event::kConflict, Phase::kBackingOff, Command::kWait,
     Outcome::kDropped},
    {Phase::kRecordingIntent, Event::kRefused, Phase::kBackingOff, Command::kWait,
     Outcome::kFailed},
    {Phase::kRecordingIntent, Event::kNoAnswer, Phase::kBackingOff, Command::kWait,
     Outcome::kFailed},

    {Phase::kCancelling, Event::kAccepted, Phase::kIdle, Command::kNone, Outcome::kDropped},
    {Phase::kCancelling, Event::kSpecChanged, Phase::kCancelling},
    {Phase::kCancelling, Event::kConflict, Phase::kBackingOff, Command::kWait, Outcome::kDropped},
    {Phase::kCancelling, Event::kRefused, Phase::kBackingOff, Command::kWait, Outcome::kFailed},
    {Phase::kCancelling, Event::kNoAnswer, Phase::kBackingOff, Command::kWait, Outcome::kFailed},

    {Phase::kPatching, Event::kAccepted, Phase::kIdle, Command::kNone, Outcome::kWritten},
    {Phase::kPatching, Event::kSpecChanged, Phase::kPatching},
    {Phase::kPatching, Event::kConflict, Phase::kReadingBack, Command::kReadBack},
    {Phase::kPatching, Event::kNoAnswer, Phase::kReadingBack, Command::kReadBack},
    {Phase::kPatching, Event::kRefused, Phase::kBackingOff, Command::kWait, Outcome::kFailed},

    {Phase::kReadingBack, Event::kFoundOurCount, Phase::kIdle, Command::kNone, Outcome::kWritten},
    {Phase::kReadingBack, Event::kFoundOtherCount, Phase::kBackingOff, Command::kWait,
     Outcome::kFailed},
    {Phase::kReadingBack, Event::kRefused, Phase::kBackingOff, Command::kWait, Outcome::kFailed},
    {Phase::kReadingBack, Event::kNoAnswer, Phase::kOutcomeUnknown, Command::kWait,
     Outcome::kUnknown},
    {Phase::kReadingBack, Event::kSpecChanged, Phase::kReadingBack},

    {Phase::kOutcomeUnknown, Event::kTimer, Phase::kOutcomeUnknown, Command::kReadBack},
    {Phase::kOutcomeUnknown, Event::kNoAnswer, Phase::kOutcomeUnknown, Command::kWait},
    {Phase::kOutcomeUnknown, Event::kFoundOurCount, Phase::kIdle, Command::kNone,
     Outcome::kWritten},
    {Phase::kOutcomeUnknown, Event::kFoundOtherCount, Phase::kBackingOff, Command::kWait,
     Outcome::kFailed},
    {Phase::kOutcomeUnknown, Event::kRefused, Phase::kBackingOff, Command::kWait, Outcome::kFailed},
    {Phase::kOutcomeUnknown, Event::kSpecChanged, Phase::kOutcomeUnknown},

    {Phase::kBackingOff, Event::kTimer, Phase::kIdle, Command::kNone, Outcome::kReady},
    {Phase::kBackingOff, Event::kSpecChanged, Phase::kBackingOff},
};

TEST(ScaleWriteTest, FollowsTheTableAndAllowsNothingElse) {
  for (int p = 0; p <= static_cast<int>(Phase::kBackingOff); ++p) {
    for (int e = 0; e <= static_cast<int>(Event::kFoundOtherCount); ++e) {
      const auto phase = static_cast<Phase>(p);
      const auto event = static_cast<Event>(e);
      std::optional<Transition> wanted;
      for (const Row& row : kRows) {
        if (row.from != phase || row.event != event) continue;
        wanted = {{row.to, phase == Phase::kPatching && event == Event::kConflict},
                  row.command,
                  row.outcome};
      }
      EXPECT_EQ(Step({phase}, event), wanted) << "phase " << p << ", event " << e;
    }
  }
}

TEST(ScaleWriteTest, RetriesConflictsAtOnceUntilThereAreTooMany) {
  State state;
  const auto conflict = [&](Event found) {
    state = Step(Step(state, Event::kStart)->next, Event::kConflict)->next;
    const Transition last = *Step(state, found);
    state = last.next;
    return last.outcome;
  };
  for (int i = 1; i < kMaxConflicts; ++i) {
    EXPECT_EQ(conflict(Event::kFoundOtherCount), Outcome::kDropped);
    EXPECT_EQ(state, (State{Phase::kIdle, false, i}));
  }
  EXPECT_EQ(conflict(Event::kFoundOtherCount), Outcome::kFailed);
  state = Step(state, Event::kTimer)->next;
  EXPECT_EQ(conflict(Event::kFoundOurCount), Outcome::kWritten) << "our patch arrived twice";
  EXPECT_EQ(state, State{});
}

}  // namespace
}  // namespace ballast::cluster::scale_write
