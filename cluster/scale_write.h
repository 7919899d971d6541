#pragma once

#include <cstdint>
#include <optional>

// The protocol for writing a count, as a pure state machine. docs/architecture.md draws it, and
// ScaleWriter carries out its commands.
namespace ballast::cluster::scale_write {

enum class Phase : std::uint8_t {
  kIdle,
  kRecordingIntent,  // The change is being stored on its autoscaler, for a successor to find.
  kCancelling,       // The same, but the spec has changed since, so no patch will follow.
  kPatching,
  kReadingBack,     // The patch may or may not have been applied.
  kOutcomeUnknown,  // The same, and a read has failed. Reads go on for as long as it takes.
  kBackingOff,
};

struct State {
  Phase phase = Phase::kIdle;
  bool patch_conflicted = false;  // Why the scale is being read back.
  int conflicts = 0;              // Since the last successful write.

  bool operator==(const State&) const = default;
};

// So many conflicts are reported as a failure, and are no longer retried at once.
inline constexpr int kMaxConflicts = 5;

enum class Event : std::uint8_t {
  kStart,
  kStartWithIntent,
  kSpecChanged,
  kTimer,
  // Replies to a write.
  kAccepted,
  kConflict,
  kRefused,   // Certainly not applied. For a read: the target is gone.
  kNoAnswer,  // A timeout, a broken connection or a server error. For a read too.
  // Replies to a read.
  kFoundOurCount,
  kFoundOtherCount,
};

enum class Command : std::uint8_t { kNone, kRecordIntent, kPatch, kReadBack, kWait };

// What the owner is told.
enum class Outcome : std::uint8_t {
  kNone,
  kWritten,
  kFailed,   // Not written, and the operator should know.
  kDropped,  // Not written, because the inputs were out of date.
  kUnknown,  // Not final: one of the three above follows.
  kReady,    // The back-off is over.
};

struct Transition {
  State next;
  Command command = Command::kNone;
  Outcome outcome = Outcome::kNone;

  bool operator==(const Transition&) const = default;
};

// Nothing if the event cannot happen in that state.
[[nodiscard]] std::optional<Transition> Step(State state, Event event);

}  // namespace ballast::cluster::scale_write
