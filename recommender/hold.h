#pragma once

#include <string_view>

#include "recommender/departure.h"

namespace ballast::recommender {

struct Decision;
struct RecommenderInput;

// A reason to keep the current count although the decision would change it. Conditions, `explain`
// and shadow mode all report from this, so a new reason is one more row in hold.cc.
struct Hold {
  struct Text {
    std::string_view reason;
    std::string_view message;
  };

  bool (*applies)(const RecommenderInput& input, const Decision& decision);
  Text condition;    // Of AbleToScale, which is false meanwhile.
  Text explanation;  // In the output of `explain`.
  Departure departure;
};

// The first that applies, or null.
[[nodiscard]] const Hold* FindHold(const RecommenderInput& input, const Decision& decision);

}  // namespace ballast::recommender
