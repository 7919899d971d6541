#include "spread/webster.h"

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <vector>

namespace ballast::spread {
namespace {

// What a party holds once it has every seat whose quotient is over `bar`.
int SeatsOver(const Party& party, double bar) {
  if (party.weight <= 0 || party.seats >= party.limit) return party.seats;
  const double seats = std::ceil((static_cast<double>(party.weight) / bar - 1) / 2);
  return static_cast<int>(std::clamp<double>(seats, party.seats, party.limit));
}

// Hands out, all at once, seats that are certain to be won. Returns how many.
int ApportionCertainSeats(int seats, std::span<Party> parties) {
  double low = 1e-11;  // Under any quotient.
  double high = 1e20;  // Over any.
  for (int round = 0; round < 48; ++round) {
    const double bar = std::sqrt(low * high);
    std::int64_t added = 0;
    for (const Party& party : parties) added += SeatsOver(party, bar) - party.seats;
    (added > seats ? low : high) = bar;
  }
  // A little higher, so that rounding cannot settle a tie here.
  const double bar = high * (1 + 1e-12);
  int added = 0;
  for (Party& party : parties) {
    const int certain = SeatsOver(party, bar);
    added += certain - party.seats;
    party.seats = certain;
  }
  return added;
}

}  // namespace

int Apportion(int seats, std::span<Party> parties) {
  if (seats > std::ssize(parties)) seats -= ApportionCertainSeats(seats, parties);
  std::priority_queue<std::tuple<double, bool, int, std::ptrdiff_t>> claims;
  const auto claim = [&](std::ptrdiff_t index) {
    const Party& party = parties[index];
    if (party.weight <= 0 || party.seats >= party.limit) return;
    claims.emplace(static_cast<double>(party.weight) / (2.0 * party.seats + 1),
                   party.seats < party.held, -party.seats, -index);
  };
  for (std::ptrdiff_t index = 0; index < std::ssize(parties); ++index) claim(index);
  for (; seats > 0 && !claims.empty(); --seats) {
    const std::ptrdiff_t winner = -std::get<3>(claims.top());
    claims.pop();
    ++parties[winner].seats;
    claim(winner);
  }
  return seats;
}

bool ReversesTies(std::string_view uid) {
  std::uint32_t hash = 2166136261;  // FNV-1a.
  for (const char c : uid) hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  return !uid.empty() && hash % 2 == 1;
}

}  // namespace ballast::spread
