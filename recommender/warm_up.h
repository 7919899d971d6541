#pragma once

#include <span>

#include "api/reading.h"

namespace ballast::recommender {

// Keeps the start-up work of pods that the rebalancer has just replaced from changing the count.
// `warming` indexes the reading's pods, oldest first.
//
// The newest loses its sample, and so damps a change in either direction. Treating them all so
// would hide a real rise, so the others merely count no higher than the mean of the settled pods.
// The last sample is never taken away.
void DiscountWarmUp(Reading& reading, std::span<const std::size_t> warming);

}  // namespace ballast::recommender
