#include "cluster_inputs.h"

#include <cstdlib>

#include "api/sizing.h"
#include "k8s/client/splitter.h"
#include "sizing/placement.h"
#include "sizing/plan.h"

namespace tare {
namespace {

// The objects, and then what is left of the list.
std::vector<std::string> split_in_pieces(k8s::Splitter::Shape shape, std::string_view text, std::size_t piece) {
  std::vector<std::string> parts;
  k8s::Splitter splitter(shape, [&](std::string_view object) { parts.emplace_back(object); });
  for (std::size_t at = 0; at < text.size(); at += piece) splitter.feed(text.substr(at, piece));
  parts.push_back(splitter.is_complete() ? splitter.envelope() : "cut short");
  return parts;
}

}  // namespace

// What the parser accepts must be safe to plan, on a small pool and on a huge one.
void fuzz_sizing(const std::string& text) {
  const sizing::Spec spec = api::parse_sizing(text, "fuzz");
  for (const sizing::Machines live : {sizing::Machines{1, {1}, {1}}, {5000, {448'000}, {24'576 * kGi}}}) {
    std::vector<sizing::Situation> situations;
    for (const sizing::Group& group : spec.groups) {
      static_cast<void>(sizing::placement_of(group, std::nullopt).admits({}));
      situations.push_back({group.pool.machines.value_or(live)});
      situations.back().pool_capacity.count(sizing::NodeClass{live.cpu, live.memory, live.cpu, live.memory}, 1);
    }
    if (sizing::make_plans(spec, situations).size() != spec.groups.size()) std::abort();
  }
}

// How the bytes arrive makes no difference, and the items of a valid list come out valid, one for one.
void fuzz_splitter(const std::string& text) {
  using Shape = k8s::Splitter::Shape;
  for (const Shape shape : {Shape::List, Shape::Watch}) {
    if (split_in_pieces(shape, text, 1) != split_in_pieces(shape, text, 64)) std::abort();
  }
  const Json list = Json::parse(text, nullptr, false);
  const auto& items = document::items_at(list, {"items"});
  if (items.empty() || !std::all_of(items.begin(), items.end(), [](const Json& item) { return item.is_object(); }))
    return;
  const auto parts = split_in_pieces(Shape::List, list.dump(), 64);
  if (parts.size() != items.size() + 1) std::abort();
  for (const std::string& part : parts) {
    if (!Json::accept(part)) std::abort();
  }
}

}  // namespace tare
