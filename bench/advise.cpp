// Runs Tare's own recommendations and forecasts on what bench/replay.py and bench/forecast.py send, a command a line.
//
//   pool MAX_PODS CAPACITY RESERVED          begins a pool, under an adaptive policy that starts at RESERVED
//   sample NODE SECONDS LENGTH PODS BYTES    a node's daemons; a node that a step has no new sample of has gone
//   adopt SECONDS                            as `tare recommend -o policy | kubectl apply -f -`; prints the reservation
//   step SECONDS                             the reporter's look at the history; prints the reservation
//   series                                   begins an amount of memory
//   value SECONDS BYTES                      prints its growth, the slowest, the fastest and the horizon
#include <iostream>
#include <map>
#include <string>

#include "advice/adapt.h"
#include "advice/forecast.h"

namespace {

using namespace tare;

Time time_at(std::int64_t seconds) { return Time(std::chrono::days(20'000) + Seconds(seconds)); }

class ReplayedPool {
 public:
  ReplayedPool() = default;
  ReplayedPool(std::int64_t max_pods, std::int64_t capacity, std::int64_t reserved) {
    shape_.max_pods = max_pods;
    shape_.capacity[Resource::Memory] = capacity;
    policy_.rules[Resource::Memory].term.base = reserved;
  }

  void add(const std::string& name, const advice::Sample& sample) {
    Node& node = nodes_.try_emplace(name, Node{sample.at}).first->second;
    node.recorder.add(sample);
    node.is_here = true;
  }

  void look(Time now, bool adopts) {
    std::erase_if(nodes_, [](const auto& each) { return !each.second.is_here; });
    advice::Pool pool(now);
    for (auto& [name, node] : nodes_) {
      pool.add_node({name, shape_.capacity, shape_.max_pods, node.since, node.recorder.history()});
      node.is_here = false;
    }
    for (advice::NodeHistory& kept : kept_) pool.add_kept(std::move(kept));
    const advice::Evidence evidence = advice::weigh(pool, adaptive_.headroom_percent);
    kept_ = evidence.to_keep;
    accepted_ = adopts ? advice::Accepted{evidence.recommendation.rules, now}
                       : advice::step(accepted_, {policy_, adaptive_, evidence}, now).next;
  }

  [[nodiscard]] std::int64_t reserved() const {
    const auto rules = advice::with_rules(policy_, adaptive_, accepted_.rules).rules;
    return advice::reserved_by(rules.at(Resource::Memory), Resource::Memory, shape_);
  }

 private:
  struct Node {
    Time since;
    advice::Recorder recorder;
    bool is_here = true;
  };

  advice::Shape shape_;
  reservation::Policy policy_;
  advice::Adaptive adaptive_{advice::Adaptive::Mode::Apply};
  advice::Accepted accepted_;
  std::map<std::string, Node> nodes_;
  std::vector<advice::NodeHistory> kept_;
};

std::int64_t next_number() {
  std::int64_t number = 0;
  std::cin >> number;
  return number;
}

}  // namespace

int main() try {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  constexpr std::chrono::minutes kWindow{30};
  ReplayedPool pool;
  advice::Forecaster series(kWindow);
  for (std::string command; std::cin >> command;) {
    if (command == "pool") {
      pool = ReplayedPool{next_number(), next_number(), next_number()};
    } else if (command == "sample") {
      std::string name;
      std::cin >> name;
      advice::Sample sample{time_at(next_number()), Seconds(next_number()), next_number()};
      sample.used[Resource::Memory] = next_number();
      pool.add(name, sample);
    } else if (command == "step" || command == "adopt") {
      pool.look(time_at(next_number()), command == "adopt");
      std::cout << pool.reserved() << '\n';
    } else if (command == "series") {
      series = advice::Forecaster(kWindow);
    } else {
      const Moment at{Seconds(next_number())};
      series.add(at, {next_number()});
      const advice::Forecast found = series.forecast().value_or(advice::Forecast());
      std::cout << found.growth << ' ' << found.slowest << ' ' << found.fastest << ' ' << found.horizon.count() / 1000
                << '\n';
    }
  }
  return std::cin.eof() ? 0 : 2;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
