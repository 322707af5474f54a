#include "cluster_inputs.h"

#include <cstdlib>

#include "api/sizing.h"
#include "k8s/client/object_stream.h"
#include "sizing/placement.h"
#include "sizing/plan.h"

namespace tare {
namespace {

// Absent if the stream is refused.
std::optional<std::vector<Json>> objects_in(k8s::ObjectStream::Shape shape, std::string_view text,
                                            std::size_t piece) try {
  std::vector<Json> objects;
  k8s::ObjectStream stream(shape, [&](const Json& object) { objects.push_back(object); });
  for (std::size_t at = 0; at < text.size(); at += piece) stream.feed(text.substr(at, piece));
  stream.end_watch();
  return objects;
} catch (const k8s::ApiError&) {
  return std::nullopt;
}

}  // namespace

// What the parser accepts must be safe to plan, on a small pool and on a huge one.
void fuzz_sizing(const std::string& text) {
  const sizing::Spec spec = api::parse_sizing(text, "fuzz");
  for (const sizing::Machines live : {sizing::Machines{1, {1}, {1}}, {5000, {448'000}, {24'576 * kGi}}}) {
    std::vector<sizing::Situation> situations;
    for (const sizing::RoleGroup& group : spec.groups) {
      static_cast<void>(sizing::placement_of(group, std::nullopt).admits({}));
      situations.push_back({group.pool.machines.value_or(live)});
      situations.back().pool_capacity.count(sizing::NodeClass{live.cpu, live.memory, live.cpu, live.memory}, 1);
    }
    if (sizing::make_plans(spec, situations).size() != spec.groups.size()) std::abort();
  }
}

// How the bytes arrive makes no difference, and a valid value comes out as it went in.
void fuzz_stream(const std::string& text) {
  using Shape = k8s::ObjectStream::Shape;
  if (objects_in(Shape::Watch, text, 1) != objects_in(Shape::Watch, text, 64)) std::abort();
  const Json item{{"spec", Json::parse(text, nullptr, false)}};
  if (item["spec"].is_discarded()) return;
  const Json list{{"items", {item, item}}};
  if (objects_in(Shape::List, list.dump(), 7) != std::vector{item, item}) std::abort();
}

}  // namespace tare
