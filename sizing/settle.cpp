#include "sizing/settle.h"

#include <algorithm>
#include <cstdlib>

namespace tare::sizing {
namespace {

Damped damp(Damped last, std::int64_t truth, const Stabilization& waits, Time now) {
  if (truth == last.value) return {truth};
  const bool up = truth > last.value;
  if (last.heading == 0 || (last.heading > last.value) != up) last = {last.value, truth, now};
  last.heading = up ? std::min(last.heading, truth) : std::max(last.heading, truth);
  // Times are whole seconds, so only "more than" is sure to be "at least".
  const Seconds wait = up ? waits.up : waits.down;
  if (wait == Seconds(0)) return {truth};
  if (now - last.since <= wait) return last;
  return last.heading == truth ? Damped{truth} : Damped{last.heading, truth, now};
}

}  // namespace

bool is_negligible(std::int64_t a, std::int64_t b) { return Wide{std::abs(a - b)} * 100 <= std::max(a, b); }

Settled settle(Settled last, const PoolCapacity& pool_capacity, const Stabilization& waits, Time now) {
  if (last.count.value == 0) {
    const Machines all = pool_capacity.smallest(false);
    last = {{all.count}, {all.cpu.value}, {all.memory.value}};
  }
  Machines truth = pool_capacity.smallest(true);
  // A node that is out for a while still needs pods that fit it, and a new size would restart them all.
  const Machines present = pool_capacity.smallest(false);
  truth = truth.count == 0 ? last.machines() : Machines{truth.count, present.cpu, present.memory};
  if (pool_capacity.nodes(NodeClass::Health::Draining) > 0) truth.count = std::min(truth.count, last.count.value);
  const auto size = [&](const Damped& old, std::int64_t amount) {
    return damp(old, is_negligible(old.value, amount) ? old.value : amount, waits, now);
  };
  return {damp(last.count, truth.count, waits, now), size(last.cpu, truth.cpu.value),
          size(last.memory, truth.memory.value)};
}

}  // namespace tare::sizing
