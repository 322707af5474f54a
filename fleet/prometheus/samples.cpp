#include "fleet/prometheus/samples.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "advice/statistics.h"
#include "reservation/free_reserve.h"
#include "reservation/quantity.h"

namespace tare::fleet::prometheus {
namespace {

// Less than a kubelet and a runtime take with no pod at all, so the two sides did not fit together.
constexpr auto kLeastDaemonsMemory = static_cast<double>(32 * kMi);
// Measured on a real kubelet: the stacks, page tables and slabs of a pod's shim.
constexpr auto kKernelMemoryPerPod = static_cast<double>(kMi);
// Where the store cannot tell the daemons' mapped files from the pods'. A kubelet and containerd alone map 100Mi.
constexpr auto kAssumedPrograms = static_cast<double>(256 * kMi);

std::int64_t amount_of(std::optional<double> value) {
  return std::llround(std::clamp(value.value_or(0), 0.0, static_cast<double>(reservation::kMaxAmount)));
}

// How many of some neighbouring points must be high for their level to count.
std::size_t points_to_last(const std::vector<double>& levels, Seconds apart) {
  constexpr double kJumpShare = 0.1;
  constexpr double kAcceptedChance = 0.05;
  constexpr std::size_t kMostByChance = 12;
  const auto count = static_cast<std::int64_t>(levels.size());
  const double jump = kJumpShare * std::max(advice::median(levels), kLeastDaemonsMemory);
  double jumps = 0;
  for (std::size_t i = 1; i < levels.size(); ++i) jumps += levels[i] - levels[i - 1] > jump ? 1 : 0;
  const double share = jumps / static_cast<double>(count);
  std::size_t by_chance = 1;
  double runs = jumps;
  while (runs > kAcceptedChance && by_chance < kMostByChance) {
    runs *= share;
    ++by_chance;
  }

  const auto least_time = std::clamp<Seconds>(count * apart / 4, std::chrono::minutes(1), std::chrono::minutes(5));
  const auto by_time = static_cast<std::size_t>((least_time + apart - Seconds(1)) / apart + 1);
  return std::max(by_chance, by_time);
}

// One method's terms for one node.
class Figures {
 public:
  Figures(const Grid& grid, const Terms& terms) : grid_(grid), terms_(terms) {}

  [[nodiscard]] std::vector<std::optional<advice::Sample>> samples() const {
    const Values memory = terms_.contains(Term::DaemonsMemory) ? terms_.at(Term::DaemonsMemory) : memory_outside_pods();
    std::vector<std::optional<advice::Sample>> all(memory.size());
    std::optional<Time> first;
    for (std::size_t step = 0; step < memory.size(); ++step) {
      if (memory[step] < kLeastDaemonsMemory) continue;
      advice::Sample sample{.at = grid_.steps.at(static_cast<std::int64_t>(step)), .length = grid_.steps.step};
      if (!first) first = sample.at;
      sample.pods = amount_of(pods(step));
      sample.used[Resource::Memory] = amount_of(memory[step]);
      sample.used[Resource::Pid] = amount_of(at(Term::DaemonsPids, step));
      // A window that reaches back before the first scrape would read low.
      if (sample.at - *first >= grid_.cpu_window()) sample.used[Resource::Cpu] = cpu(step);
      sample.peak_cpu = {sample.used[Resource::Cpu]};
      for (const auto& [r, term] : {std::pair{Resource::Memory, Term::KubeMemory},
                                    {Resource::Cpu, Term::KubeCpu},
                                    {Resource::Pid, Term::KubePids}}) {
        sample.kube[r] = std::min(amount_of(at(term, step)), sample.used[r]);
      }
      all[step] = sample;
    }
    return all;
  }

 private:
  [[nodiscard]] std::optional<double> at(Term term, std::size_t index) const {
    const auto found = terms_.find(term);
    return found == terms_.end() ? std::nullopt : found->second[index];
  }

  // Of a figure that is read only at the two ends of a step.
  [[nodiscard]] std::optional<double> lower_end(Term term, std::size_t step) const {
    const auto start = step > 0 ? at(term, step - 1) : std::nullopt;
    const auto end = at(term, step);
    return start && end ? std::min(start, end) : std::max(start, end);
  }

  [[nodiscard]] std::optional<double> pods(std::size_t step) const {
    if (const auto running = at(Term::RunningPods, step)) return running;
    return std::max(at(Term::CountedPods, step), at(Term::CountedPods, step > 0 ? step - 1 : 0));
  }

  // At least 1, because zero stands for "not measured", and on a quiet node the difference can be negative.
  [[nodiscard]] std::int64_t cpu(std::size_t step) const {
    auto used = at(Term::DaemonsCpu, step);
    const auto node = at(Term::NodeCpu, step);
    const auto of_pods = at(Term::PodsCpu, step);
    if (node && of_pods) used = *node - *of_pods;
    return used ? std::max<std::int64_t>(amount_of(used), 1) : 0;
  }

  // The kernel's memory outside pods that cannot be reclaimed. A pod's figure has both kinds in one sum, so the pods
  // are taken to hold the same share of each.
  [[nodiscard]] double daemons_kernel(std::size_t step, double pods_kernel) const {
    const double unreclaimable = lower_end(Term::Unreclaimable, step).value_or(0);
    const double all = unreclaimable + lower_end(Term::Reclaimable, step).value_or(0);
    const double outside_pods = all > 0 ? unreclaimable * (1 - pods_kernel / all) : 0;
    return std::max(outside_pods, kKernelMemoryPerPod * pods(step).value_or(0));
  }

  // No exporter gives the kernel's settings, so they are taken to be its defaults.
  [[nodiscard]] double free_reserve(std::size_t step) const {
    const auto total = lower_end(Term::MachineMemory, step);
    return total ? static_cast<double>(reservation::free_reserve({amount_of(total)}).value) : 0;
  }

  struct KernelMemory {
    double of_pods = 0;  ///< that their working set has, and the node's has not
    double of_daemons = 0;
  };

  [[nodiscard]] std::optional<KernelMemory> kernel(std::size_t step) const {
    constexpr auto kRounding = static_cast<double>(8 * kMi);
    const auto known = lower_end(Term::PodsKernel, step);
    if (!known && terms_.contains(Term::PodsKernel)) return std::nullopt;
    const double of_pods = std::max(known.value_or(0), 0.0);
    // A machine's root cgroup counts no kernel memory. That of a node in a container, as kind's is, counts all of it.
    const bool is_in_container = lower_end(Term::NodeKernel, step) > std::max(of_pods, kRounding);
    return is_in_container ? KernelMemory{} : KernelMemory{of_pods, daemons_kernel(step, of_pods) + free_reserve(step)};
  }

  [[nodiscard]] std::optional<double> difference(Term node, Term of_pods, std::size_t point) const {
    const auto whole = at(node, point);
    const auto part = at(of_pods, point);
    return whole && part ? std::optional(*whole - *part) : std::nullopt;
  }

  // The files that the daemons map. They hardly change, and a pod that maps more would show as a passing rise.
  [[nodiscard]] double programs() const {
    std::vector<double> sizes;
    for (std::size_t step = 0; step < static_cast<std::size_t>(grid_.steps.size()); ++step) {
      if (const auto outside_pods = difference(Term::NodeMapped, Term::PodsMapped, step)) {
        sizes.push_back(std::max(*outside_pods, 0.0));
      } else if (const auto of_node = at(Term::NodeMapped, step)) {
        sizes.push_back(std::min(*of_node, kAssumedPrograms));
      }
    }
    return sizes.empty() ? kAssumedPrograms : advice::median(sizes);
  }

  // As the agent counts: half of the programs, and no other file. Without the active files it is the working set.
  [[nodiscard]] std::optional<double> beside_kernel(std::size_t point, double pods_kernel, double programs) const {
    auto level = difference(Term::NodeWorkingSet, Term::PodsWorkingSet, point);
    if (level) *level += pods_kernel;
    const auto active_files = difference(Term::NodeActiveFiles, Term::PodsActiveFiles, point);
    if (level && active_files) *level += programs / 2 - *active_files;
    return std::max(level, difference(Term::NodeAnonymous, Term::PodsAnonymous, point));
  }

  [[nodiscard]] Values memory_outside_pods() const {
    constexpr auto kPoints = static_cast<std::size_t>(Grid::kPointsPerStep);
    Values peaks(grid_.steps.size());
    Values levels(peaks.size() * kPoints);
    const double mapped = programs();
    for (std::size_t step = 0; step < peaks.size(); ++step) {
      const auto of_kernel = kernel(step);
      if (!of_kernel) continue;
      for (std::size_t point = step * kPoints; point < (step + 1) * kPoints; ++point) {
        const auto level = beside_kernel(point, of_kernel->of_pods, mapped);
        if (level) levels[point] = *level + of_kernel->of_daemons;
      }
    }
    const Values lasting = lasting_levels(levels, grid_.points().step);
    for (std::size_t point = 0; point < lasting.size(); ++point) {
      peaks[point / kPoints] = std::max(peaks[point / kPoints], lasting[point]);
    }
    return peaks;
  }

  const Grid& grid_;
  const Terms& terms_;
};

}  // namespace

void add_points(const Grid& grid, Term term, const std::vector<Point>& points, Terms& terms) {
  const Range range = changes_quickly(term) ? grid.points() : grid.steps;
  Values& values = terms.try_emplace(term, range.size()).first->second;
  for (const Point& point : points) {
    // Rounded up, because a query frontend may move the times back to multiples of the step.
    const Seconds offset = point.at - range.from + range.step - Seconds(1);
    if (offset < Seconds() || offset / range.step >= range.size()) continue;
    std::optional<double>& value = values[offset / range.step];
    if (!value || *value < point.value) value = point.value;
  }
}

Values lasting_levels(const Values& levels, Seconds apart) {
  std::vector<double> known;
  for (const auto& level : levels) {
    if (level) known.push_back(*level);
  }
  if (known.empty()) return levels;
  // A quarter of a window may be low, as a pod that ends makes the difference dip.
  const std::size_t lasting = points_to_last(known, apart);
  const std::size_t width = std::min(lasting + lasting / 3, known.size());
  Values filtered(levels.size());
  std::vector<double> window(width);
  std::size_t passed = 0;
  for (std::size_t point = 0; point < levels.size(); ++point) {
    if (!levels[point]) continue;
    const std::size_t first = std::min(passed - std::min(passed, width / 2), known.size() - width);
    std::copy_n(&known[first], width, window.begin());
    std::sort(window.begin(), window.end());
    filtered[point] = window[width / 4];
    ++passed;
  }
  return filtered;
}

std::optional<NodeUse> node_use(const Grid& grid, const std::map<Method, Terms>& terms) {
  NodeUse use{.peak = {Source::Prometheus}};
  std::map<Time, advice::Sample> best;
  for (const auto& [method, own] : terms) {
    for (const auto& sample : Figures(grid, own).samples()) {
      if (sample && best.emplace(sample->at, *sample).second) use.methods.insert(method);
    }
  }
  if (best.empty()) return std::nullopt;
  advice::Recorder recorder;
  for (const auto& [at, sample] : best) {
    recorder.add(sample);
    for (const Resource r : kShown) {
      if (sample.used[r] > 0) use.peak.amounts[r] = std::max(use.peak.amounts.of(r), sample.used[r]);
    }
  }
  use.history.since = best.begin()->first;
  use.history.summaries = recorder.history();
  use.peak.span = grid.steps.step * std::max<std::int64_t>(std::ssize(best) - 1, 1);
  return use;
}

}  // namespace tare::fleet::prometheus
