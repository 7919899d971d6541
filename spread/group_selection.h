#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace ballast::spread {

// A member or a group, as scoring and selection see it.
struct Candidate {
  std::int64_t score = 0;
  std::int64_t available = 0;  // The replicas that it holds, plus its room.
};

// Scores a group that is to hold an equal part of `replicas`: 1000 for each replica of that part
// which fits, plus the mean score of the members needed for it. `members` are best first.
[[nodiscard]] std::int64_t DividedGroupScore(std::span<const Candidate> members, int replicas,
                                             int min_groups);

// Scores a group whose members each hold all of `replicas`: 1000 for each member that can, plus
// their mean score.
[[nodiscard]] std::int64_t DuplicatedGroupScore(std::span<const Candidate> members, int replicas);

// Indexes of the fewest best groups, from `min_groups` to `max_groups` of them, that have `needed`
// available. If the best `max_groups` fall short, larger ones replace some; if every choice falls
// short, it gives the largest. Ties go to the earlier group. At worst cubic in the number of
// groups.
[[nodiscard]] std::vector<std::size_t> SelectGroups(std::span<const Candidate> groups,
                                                    int min_groups, int max_groups,
                                                    std::int64_t needed);

}  // namespace ballast::spread
