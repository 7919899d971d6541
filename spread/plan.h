#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/spread.h"
#include "api/time.h"

namespace ballast::spread {

// What is known of one member of a Spread.
struct MemberState {
  bool reachable = true;  // False if its cluster does not answer or its target is missing.
  int replicas = 0;       // Its spec; the last one seen if it is not reachable.
  int ready = 0;
  int stuck = 0;            // Pods that are unschedulable, or on a node that is not ready.
  std::optional<int> room;  // Beyond `replicas`, and negative if not all of those fit.
  int score = 50;
};

struct SpreadOptions {
  // How long a member may be unreachable, or have stuck pods, before its share goes elsewhere.
  Duration patience = std::chrono::minutes(1);
  // How long after its pods were last stuck a member may be given more replicas again.
  Duration retry_after = std::chrono::minutes(5);
};

// The state carried from one plan to the next. An empty one is safe: it starts from the members'
// counts, and shrinks none of them before the others are ready.
struct SpreadHistory {
  struct Member {
    int share = 0;
    int seen_ready = 0;  // The part of its share that has been seen ready.
    int displaced = 0;   // Replicas that moved to other members while it was impaired.
    int absorbed = 0;    // Replicas that it took over from impaired members.
    std::optional<Instant> unhealthy_since;
    std::optional<Instant> limited_until;
    int limit = 0;  // How many pods ran while others were stuck.
  };
  enum class Selection : std::uint8_t { kNone, kSubstitute, kSelected };

  std::map<std::string, Member, std::less<>> members;
  std::map<std::string, Selection, std::less<>> groups;
};

struct SpreadPlan {
  struct Member {
    int share = 0;     // The count that it should end up with.
    int replicas = 0;  // What to set now. For an unreachable member, what it had.
    bool impaired = false;
  };
  struct Group {
    std::string name;
    std::int64_t score = 0;
    std::int64_t share = 0;
    bool selected = false;
  };

  std::vector<Member> members;  // In the spec's order.
  std::vector<Group> groups;
  std::int64_t unplaced = 0;    // Replicas that are assigned but fit nowhere.
  bool too_few_groups = false;  // Fewer than minGroups can be used.
  bool shifting = false;        // A member is held over its share until others are ready.
  SpreadHistory history;
};

// Decides the members' next counts for a valid `spec`. `states` follow the order of its members.
[[nodiscard]] SpreadPlan PlanSpread(const SpreadSpec& spec, std::string_view uid,
                                    std::span<const MemberState> states,
                                    const SpreadHistory& history, const SpreadOptions& options,
                                    Instant now);

}  // namespace ballast::spread
