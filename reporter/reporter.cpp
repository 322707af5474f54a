#include "reporter/reporter.h"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <list>

#include "api/resource.h"
#include "k8s/client/lease.h"
#include "reporter/inbox.h"
#include "reporter/node_writes.h"
#include "reporter/rollouts.h"
#include "reporter/sizings.h"
#include "telemetry/log.h"
#include "telemetry/server.h"

namespace tare::reporter {
namespace {

// Reports grow old without any event to say so.
constexpr std::chrono::seconds kSweepInterval{30};
constexpr std::chrono::milliseconds kMetricsInterval{500};

Seconds read_seconds(const char* flag, const Json& text, Seconds least) {
  const document::Field field(text, flag);
  const auto seconds = std::chrono::ceil<Seconds>(field.parse(k8s::parse_duration));
  if (seconds < least) field.refuse(fmt::format("must be at least {}s", least.count()));
  return seconds;
}

std::string unique_identity() {
  std::array<char, 256> host{};
  ::gethostname(host.data(), host.size() - 1);
  return fmt::format("{}_{:08x}", host.data(), std::random_device()());
}

/// Every replica keeps its caches, so one can take over at once. Only the leader works through the queues.
class Reporter {
 public:
  Reporter(const Options& options, const std::stop_token& stop)
      : options_(options),
        stop_(stop),
        lease_duration_(read_seconds("--lease-duration", options.lease_duration, Seconds(3))),
        taint_deadline_(read_seconds("--taint-deadline", options.taint_deadline, Seconds(1))),
        watch_timeout_(read_seconds("--watch-timeout", options.watch_timeout, Seconds(2))),
        // No stop token: a write that has begun is seen through before the Lease is given up.
        client_(k8s::find_config(options.kubeconfig),
                {.timeout = k8s::Elector::write_timeout(lease_duration_),
                 .requests_per_second = options.requests_per_second,
                 .may_write = [this] { return leads() && !stop_.stop_requested(); }}),
        events_(client_, "tare-reporter"),
        rollouts_(nodes_, client_, events_, taint_deadline_, [this](const std::string& node) { recheck(node); }),
        sizings_(nodes_, client_, events_,
                 {[this](const std::string& key) { inbox_.post([this, key] { sizings_.queue().add(key); }); },
                  [this] { recheck_all(); }}) {
    for (const std::string& namespace_ : options.namespaces) {
      if (!k8s::is_object_name(namespace_))
        throw std::invalid_argument(fmt::format("--namespace {:?} is not a name", namespace_));
    }
  }

  void run() {
    const telemetry::Server server(
        options_.listen,
        {[this] { return metrics(); }, [this] { return Clock::now() - turned_at_.load() < std::chrono::minutes(5); },
         [this] { return is_synced_.load(); }});
    const std::string& namespace_ =
        options_.lease_namespace.empty() ? client_.config().namespace_ : options_.lease_namespace;
    const k8s::Elector elector(client_.config(), {namespace_, "tare-reporter", unique_identity(), lease_duration_,
                                                  [this] { inbox_.post([] {}); }, telemetry::log_warning});
    elector_ = &elector;
    std::list<k8s::Watcher> watches;
    start_watches(watches);
    while (!stop_.stop_requested()) turn();
  }

 private:
  [[nodiscard]] bool leads() const { return elector_ != nullptr && elector_->is_leader(); }

  // Objects become records on the watch's own thread, so no document waits in the inbox.
  void start_watches(std::list<k8s::Watcher>& watches) {
    const auto watch = [&](const std::string& path, k8s::WatchState::OnChange changed, bool is_vital = true) {
      unsynced_.insert(path);
      const auto synced = [this, path] { inbox_.post([this, path] { unsynced_.erase(path); }); };
      // A namespace that was deleted, and Tare's rights in it too, must not hold everything else up.
      const auto forbidden = is_vital ? std::function<void()>() : synced;
      watches.emplace_back(client_, path,
                           k8s::Watcher::Handlers{std::move(changed), synced, telemetry::log_warning, forbidden},
                           watch_timeout_);
    };
    watch("/api/v1/nodes", [this](const std::string& name, const Json* object) {
      inbox_.post(
          [this, name, node = object != nullptr ? std::optional(k8s::read_node(*object)) : std::nullopt]() mutable {
            if (nodes_[name].node != node) update(name, [&](NodeEntry& entry) { entry.node = std::move(node); });
          });
    });
    watch(std::string(api::kReportsPath), [this](const std::string& name, const Json* object) {
      inbox_.post(
          [this, name,
           summary = object != nullptr ? std::optional(api::summarise_report(*object)) : std::nullopt]() mutable {
            update(name, [&](NodeEntry& entry) { entry.summary = std::move(summary); });
          });
    });
    const auto forward = [this](auto& owner, auto method) {
      return [this, &owner, method](const std::string& key, const Json* object) {
        inbox_.post([&owner, method, key, copy = object != nullptr ? *object : Json()] {
          (owner.*method)(key, copy.is_null() ? nullptr : &copy);
        });
      };
    };
    watch(std::string(api::kPoliciesPath), forward(rollouts_, &Rollouts::policy_changed));
    const std::set<std::string> namespaces(options_.namespaces.begin(), options_.namespaces.end());
    for (const std::string& namespace_ : namespaces.empty() ? std::set<std::string>{""} : namespaces) {
      watch(fmt::format("/apis/{}{}{}/workloadsizings", api::kApiVersion, namespace_.empty() ? "" : "/namespaces/",
                        namespace_),
            forward(sizings_, &Sizings::sizing_changed), false);
    }
  }

  void update(const std::string& name, const std::function<void(NodeEntry&)>& edit) {
    NodeEntry& entry = nodes_[name];
    const NodeEntry before = is_synced_ ? entry : NodeEntry();
    edit(entry);
    if (is_synced_) sizings_.node_changed(before, entry);
    if (!entry.node && !entry.summary) nodes_.erase(name);
    rollouts_.node_changed(name);
    recheck(name);
  }

  // A replica that begins to lead looks at every node anyway.
  void recheck(const std::string& node) {
    if (is_working_) node_queue_.add(node);
  }

  void recheck_all() {
    for (const auto& [name, entry] : nodes_) recheck(name);
  }

  void reconcile_node(const std::string& name) {
    const auto found = nodes_.find(name);
    if (found == nodes_.end()) return;
    auto& [node, summary] = found->second;
    if (!node) return;
    api::ReportSpec spec = rollouts_.orders_for(*node);
    spec.measure = sizings_.measure();
    // The taint first: a report that cannot be written must not strand the node.
    if (node->has_taint(rollout::kStartupTaint)) {
      if (rollouts_.may_lift_taint(*node)) lift_startup_taint(client_, *node);
      node_queue_.add(name, std::chrono::seconds(2));
    }
    if (!node->deleting) write_report(client_, *node, summary, spec);
  }

  void turn() {
    auto deadline = std::min(next_sweep_, Clock::now() + std::chrono::seconds(1));
    if (is_working_) {
      deadline = std::min({deadline, rollouts_.queue().next(), sizings_.queue().next(), node_queue_.next()});
    }
    inbox_.deliver(deadline, stop_);
    turned_at_ = Clock::now();
    follow_leadership();
    if (Clock::now() >= next_sweep_) {
      next_sweep_ = Clock::now() + kSweepInterval;
      for (const auto& [name, entry] : nodes_) {
        if (rollouts_.node_changed(name)) recheck(name);
      }
    }
    if (is_working_) {
      work(rollouts_.queue(), [this](const std::string& name) { rollouts_.reconcile(name); });
      work(sizings_.queue(), [this](const std::string& key) { sizings_.reconcile(key); });
      work(node_queue_, [this](const std::string& name) { reconcile_node(name); });
    }
    if (Clock::now() >= next_metrics_) render_metrics();
  }

  void follow_leadership() {
    if (unsynced_.empty() && !is_synced_.exchange(true))
      telemetry::log_info(fmt::format("ready, with {} nodes", nodes_.size()));
    const bool should_work = is_synced_ && leads();
    if (std::exchange(is_working_, should_work) == should_work) return;
    telemetry::log_info(is_working_ ? "leading" : "no longer leading");
    rollouts_.schedule_all();
    sizings_.schedule_all();
    recheck_all();
  }

  // Trouble with one object delays that object, and trouble with the server its kind of work: a webhook that fails
  // every StatefulSet must not strand a taint. Only a server that asks for it delays everything.
  void work(WorkQueue& queue, const std::function<void(const std::string&)>& reconcile) {
    constexpr int kTooManyRequests = 429;
    try {
      if (!stop_.stop_requested()) queue.run_one(reconcile);
    } catch (const k8s::ApiError& error) {
      telemetry::log(error.status() == k8s::ApiError::kConflict ? telemetry::Level::Debug : telemetry::Level::Warn,
                     error.what());
      if (error.status() != 0 && error.status() < kTooManyRequests) return;
      for (WorkQueue* each : {&rollouts_.queue(), &sizings_.queue(), &node_queue_}) {
        if (each == &queue || error.status() == kTooManyRequests) each->back_off(error.retry_after());
      }
    } catch (const std::exception& error) {
      telemetry::log(telemetry::Level::Error, error.what());
    }
  }

  void render_metrics() {
    next_metrics_ = Clock::now() + kMetricsInterval;
    telemetry::Scrape scrape;
    scrape.add("tare_reporter_leader", "1 on the replica that leads; only it has the other series.",
               is_working_ ? 1 : 0);
    if (is_working_) {
      rollouts_.add_metrics(scrape);
      sizings_.add_metrics(scrape);
    }
    const std::lock_guard lock(metrics_mutex_);
    metrics_ = std::move(scrape);
  }

  std::string metrics() {
    const std::lock_guard lock(metrics_mutex_);
    return metrics_.text();
  }

  const Options& options_;
  std::stop_token stop_;
  Seconds lease_duration_;
  Seconds taint_deadline_;
  Seconds watch_timeout_;
  const k8s::Elector* elector_ = nullptr;
  k8s::Client client_;
  k8s::EventRecorder events_;
  Inbox inbox_;
  Inventory nodes_;
  Rollouts rollouts_;
  Sizings sizings_;
  WorkQueue node_queue_;

  std::set<std::string> unsynced_;
  std::atomic<bool> is_synced_ = false;
  bool is_working_ = false;
  Clock::time_point next_sweep_ = Clock::now() + kSweepInterval;
  Clock::time_point next_metrics_;
  std::atomic<Clock::time_point> turned_at_ = Clock::now();
  std::mutex metrics_mutex_;
  telemetry::Scrape metrics_;
};

}  // namespace

void serve(const Options& options, const std::stop_token& stop) { Reporter(options, stop).run(); }

}  // namespace tare::reporter
