#include "audit/totals.h"

#include <fmt/format.h>

#include <algorithm>

namespace tare::audit {
namespace {

void add_prediction(const Prediction& prediction, Trial& trial) {
  trial.change += prediction.change;
  trial.rejected_pods += prediction.rejected.size();
  if (prediction.policies.size() == 1) ++trial.selected;
  if (!prediction.refusals.empty()) ++trial.refused;
  if (prediction.shortfall[Resource::Memory]) ++trial.short_of_memory;
  if (prediction.shortfall[Resource::Cpu]) ++trial.short_of_cpu;
  if (prediction.max_pods) ++trial.fewer_pods;
  if (prediction.is_tie()) {
    ++trial.tied;
    trial.tied_policies.insert(prediction.policies.begin(), prediction.policies.end());
  }
}

}  // namespace

Resources room_for_daemons(const fleet::Node& node) { return node.split ? node.reserved() : node.held_back(); }

void Totals::add(const fleet::Node& node, const std::vector<Prediction>& predictions) {
  ++nodes;
  fleet::add(capacity, node.capacity);
  fleet::add(allocatable, node.allocatable);
  fleet::add(held_back, node.held_back());
  fleet::add(requested, node.requested);
  ++formulas[fmt::format("{}", fmt::join(node.formulas, " or "))];

  trials.resize(predictions.size());
  for (std::size_t i = 0; i < predictions.size(); ++i) {
    add_prediction(predictions[i], trials[i]);
  }

  if (!node.usage) return;
  ++measured;
  Evidence& kind = evidence[{node.usage->source, node.usage->is_peak()}];
  kind = {kind.nodes + 1, std::min(kind.shortest, node.usage->span), std::max(kind.longest, node.usage->span),
          std::max(kind.oldest, node.usage->age)};
  for (const Resource r : fleet::kShown) {
    if (!node.usage->amounts[r]) continue;
    const auto add_amount = [r](Resources& sum, std::int64_t amount) {
      Resources more;
      more[r] = std::max<std::int64_t>(amount, 0);
      fleet::add(sum, more);
    };
    const std::int64_t has = room_for_daemons(node).of(r);
    const std::int64_t uses = node.usage->amounts.of(r);
    add_amount(room, has);
    add_amount(used, uses);
    add_amount(unused, has - uses);
    add_amount(shortfall, uses - has);
  }
}

}  // namespace tare::audit
