#include "agent/agent.h"

#include <fmt/format.h>

#include <malloc.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>

#include "agent/exposition.h"
#include "agent/node_reconciler.h"
#include "agent/protection_loop.h"
#include "agent/status_schedule.h"
#include "api/resource.h"
#include "k8s/client/backoff.h"
#include "k8s/client/watcher.h"
#include "telemetry/log.h"
#include "telemetry/server.h"

namespace tare::agent {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kChecksBeforeInconclusiveRetry = 2;
// How long the host keeps the pods' limit lowered for an agent that is silent.
constexpr int kSamplesOfPatience = 8;
constexpr Seconds kLeastPatience{20};
constexpr std::chrono::seconds kBusyCheckInterval{1};
// A change of usage alone is reported no more often than this.
constexpr int kSamplesBetweenUsageReports = 4;
constexpr std::chrono::minutes kHeartbeat{9};
// With these missed, and a grace after them, the agent is no longer ready, and later no longer alive.
constexpr int kMostMissedSamples = 4;
constexpr std::chrono::seconds kReadinessGrace{5};
constexpr std::chrono::minutes kLivenessGrace{1};

Span read_span(const char* flag, const Json& text) {
  const document::Field field(text, flag);
  const Span span = field.parse(k8s::parse_duration);
  if (span <= Span(0)) field.refuse("must be above zero");
  return span;
}

Seconds patience_for(Span sample_interval) {
  return std::max(std::chrono::ceil<Seconds>(kSamplesOfPatience * sample_interval), kLeastPatience);
}

std::set<std::string_view> workloads_in(const Samples& samples) {
  std::set<std::string_view> names;
  for (const ContainerSample& each : samples.containers)
    names.insert(each.subject.workloads.begin(), each.subject.workloads.end());
  return names;
}

/// What four loops share, under one lock: sampling, protecting the daemons, reconciling the node, and serving. The
/// first and the last never wait for the API server.
class Agent {
 public:
  Agent(const Options& options, const std::stop_token& stop)
      : options_(options),
        stop_(stop),
        root_(options.host_root),
        sample_interval_(read_span("--sample-interval", options.sample_interval)),
        window_(read_span("--window", options.window)),
        check_interval_(read_span("--check-interval", options.check_interval)),
        schedule_{.with_new_usage = kSamplesBetweenUsageReports * sample_interval_,
                  .with_no_news = k8s::jittered(kHeartbeat) - check_interval_},
        client_(k8s::find_config(options.kubeconfig), {.stop = stop, .timeout = std::chrono::seconds(5)}),
        reconciler_({options.node_name,
                     root_,
                     {options.kubelet_config, options.kubelet_config_dir},
                     kubelet::checked({read_span("--timeout", options.timeout), read_span("--settle", options.settle)}),
                     std::chrono::ceil<Seconds>(kChecksBeforeInconclusiveRetry * check_interval_),
                     options.observe_only,
                     stop,
                     [this] { return latest_assignment(); }},
                    client_, [this](const NodeView& view) { announce(view); }),
        protection_loop_(root_, patience_for(sample_interval_), options.observe_only) {
    if (!k8s::is_object_name(options.node_name)) throw std::invalid_argument("--node-name is not the name of a node");
    if (window_ < 16 * sample_interval_)
      throw std::invalid_argument("--window must be at least 16 times --sample-interval");
  }

  void run() {
    const telemetry::Server server(options_.listen, {[this] { return metrics(); }, [this] { return is_sampling(); },
                                                     [this] { return is_ready(); }});
    const std::jthread sampler([this](const std::stop_token& stop) { sample_until(stop); });
    const std::jthread protector([this](const std::stop_token& stop) {
      protection_loop_.run(stop, client_, [this](const ProtectionStatus& status) { on_protection(status); });
    });
    const k8s::Watcher report(
        client_, k8s::with_query(api::kReportsPath, "fieldSelector", "metadata.name=" + options_.node_name),
        {[this](const std::string&, const Json* object) { on_report(object); }, [] {}, telemetry::log_warning});
    const k8s::Watcher pods(client_, kubelet::pods_path(options_.node_name),
                            {[this](const std::string& key, const Json* object) { on_pod(key, object); },
                             [this] { on_pods_listed(); }, telemetry::log_warning});
    const k8s::Watcher node(
        client_, k8s::with_query("/api/v1/nodes", "fieldSelector", "metadata.name=" + options_.node_name),
        {[this](const std::string&, const Json* object) { on_node(object); }, [] {}, telemetry::log_warning});
    try {
      reconcile_until_stopped();
    } catch (const kubelet::Interrupted&) {
      telemetry::log_info("stopping in the middle of a change; the next agent, or the host's guard, will finish it");
    }
    save_history();
  }

 private:
  void request_reconcile() {
    must_reconcile_ = true;
    wake_.notify_one();
  }

  void on_report(const Json* object) {
    const std::lock_guard lock(mutex_);
    const Json& report = object != nullptr ? *object : Json();
    const std::string approval = document::text_at(report, {"metadata", "annotations", api::kApprovalAnnotation});
    const std::string digest =
        api::digest({document::at(report, {"metadata", "uid"}), document::at(report, {"spec"}), approval});
    assignment_ = {api::read_spec(report), approval, api::summarise_report(report).report,
                   document::text_at(report, {"status", "loadedDigest"})};
    if (!history_ && !assignment_.spec.node_uid.empty()) {
      // A Node that is made again under its name may be another machine.
      const bool is_ours = document::at(report, {"status", "nodeUID"}) == assignment_.spec.node_uid;
      history_.emplace(is_ours ? document::at(report, {"status", "daemons"}) : Json(), k8s::now());
    }
    if (assignment_digest_ == digest) return;
    assignment_digest_ = digest;
    ++assignment_version_;
    written_ = WrittenStatus(document::at(report, {"status"}));
    request_reconcile();
  }

  void on_pod(const std::string& key, const Json* object) {
    const std::lock_guard lock(mutex_);
    ++assignment_version_;
    if (object != nullptr) {
      pods_[key] = kubelet::read_bound_pod(*object);
    } else {
      pods_.erase(key);
      pods_went_ = true;
    }
  }

  void on_node(const Json* object) {
    const std::lock_guard lock(mutex_);
    const auto before =
        std::exchange(node_, object != nullptr ? std::optional(kubelet::read_own_node(*object)) : std::nullopt);
    if (!before || !node_ || kubelet::has_changed(*before, *node_)) ++assignment_version_;
    if (!before) request_reconcile();
  }

  void on_pods_listed() {
    const std::lock_guard lock(mutex_);
    ++assignment_version_;
    pods_listed_ = true;
    request_reconcile();
  }

  void on_protection(const ProtectionStatus& status) {
    const std::lock_guard lock(mutex_);
    if (protection_ == status) return;
    protection_ = status;
    state_is_written_ = false;
    request_reconcile();
  }

  void sample_until(const std::stop_token& stop) {
    NodeMeter node(root_, window_);
    ContainerMeter containers(root_, window_);
    for (Moment due = started_; k8s::pause(due - Clock::now(), stop);
         due = std::max(due + sample_interval_, Clock::now())) {
      std::unique_lock lock(mutex_);
      auto subjects = choose_subjects(pods_, assignment_.spec.measure);
      const bool is_informed = pods_listed_ && !assignment_.spec.node_uid.empty();
      lock.unlock();
      try {
        Samples fresh{node.sample(Clock::now()), containers.sample(std::move(subjects), Clock::now()), is_informed,
                      k8s::now()};
        lock.lock();
        // The reporter may be holding a change until a workload is measured.
        const bool begins_history = record(fresh);
        if (begins_history || workloads_in(fresh) != workloads_in(samples_)) request_reconcile();
        if (fresh.node.details.services != samples_.node.details.services) lasting_metrics_.clear();
        samples_ = std::move(fresh);
        sampled_at_ = Clock::now();
        protect_if_needed();
      } catch (const std::exception& error) {
        telemetry::log_warning(fmt::format("cannot sample: {}", error.what()));
      }
    }
  }

  // Not at every sample, because waking a thread is a good part of what a sample costs.
  void protect_if_needed() {
    const Resources& used = samples_.node.used;
    if (!node_ || !view_.current || view_.report.node_uid.empty() || !used[Resource::Memory]) return;
    const auto& policy = assignment_.spec.policy;
    const Bytes reserved = view_.current->kube.memory() + view_.current->system.memory();
    const bool is_over = policy && is_overuse(used.memory(), reserved);
    if (protection_loop_.is_at_rest() && !is_over && !node_->has_taint(k8s::kProtectionTaint)) return;
    const bool is_in_sync = view_.state.state == rollout::State::InSync;
    const Permissions permissions{
        .agent_only_observes = options_.observe_only,
        .policy_enforces = policy && policy->enforces_protection,
        .node_is_held = node_->held,
        .node_has_taken_policy = policy && (view_.applied_policy == policy->name || is_in_sync)};
    const k8s::Node& node = *node_;
    protection_loop_.offer(
        {node, policy.has_value(), why_not_enforced(permissions), reserved, used.memory(), samples_.node.details});
  }

  // True for the first sample that is recorded.
  bool record(const Samples& samples) {
    if (!history_ || !pods_listed_ || !samples.node.for_history) return false;
    advice::Sample sample = *samples.node.for_history;
    sample.at = samples.at;
    // A pod that is still starting already has its sandbox.
    sample.pods =
        std::count_if(pods_.begin(), pods_.end(), [](const auto& each) { return !each.second.has_finished(); });
    history_->add(sample);
    const bool is_first = !has_recorded_;
    has_recorded_ = true;
    return is_first;
  }

  [[nodiscard]] kubelet::ClusterView cluster_view() const {
    kubelet::ClusterView view{node_, std::nullopt, "the agent has not listed them yet"};
    if (!pods_listed_) return view;
    view.pods.emplace().reserve(pods_.size());
    for (const auto& [key, pod] : pods_) view.pods->push_back(pod);
    return view;
  }

  [[nodiscard]] Assignment latest_assignment() {
    const std::lock_guard lock(mutex_);
    Assignment latest = assignment_;
    latest.view.node = node_;
    return latest;
  }

  void reconcile_until_stopped() {
    k8s::Backoff backoff;
    while (!stop_.stop_requested()) {
      check();
      const bool published = publish();
      if (published) backoff.reset();
      std::unique_lock lock(mutex_);
      if (pods_went_) ::malloc_trim(0);  // gives the memory of their records back to the node
      pods_went_ = false;
      Moment due = next_check();
      if (!published) {
        due = Clock::now() + std::min<Span>(backoff.next(), check_interval_);
      } else if (view_.is_busy) {
        due = std::min(due, Clock::now() + kBusyCheckInterval);
      }
      wake_.wait_until(lock, stop_, due, [this] { return must_reconcile_; });
    }
  }

  // Just after a sample, whose figures are then fresh. Waking twice together also costs less than twice apart.
  [[nodiscard]] Moment next_check() const {
    constexpr std::chrono::milliseconds kAfterSample{5};
    const Moment first = started_ + kAfterSample;
    return first + ((Clock::now() - first) / check_interval_ + 1) * check_interval_;
  }

  void check() {
    std::unique_lock lock(mutex_);
    must_reconcile_ = false;
    const std::int64_t version = assignment_version_;
    lock.unlock();
    if (!reconciler_.confirm(version)) take_view(reconciler_.reconcile(whole_assignment()));
    lock.lock();
    ++progress_.checks;
  }

  [[nodiscard]] Assignment whole_assignment() {
    const std::lock_guard lock(mutex_);
    must_reconcile_ = false;
    Assignment assignment = assignment_;
    assignment.view = cluster_view();
    assignment.version = assignment_version_;
    return assignment;
  }

  void take_view(NodeView view) {
    const std::lock_guard lock(mutex_);
    const rollout::NodeState& now_is = view.state;
    if (now_is.state != view_.state.state || now_is.reason != view_.state.reason) {
      telemetry::log_info(fmt::format("{} {} {}", name_of(now_is.state), now_is.reason, now_is.message));
    }
    view_ = std::move(view);
    lasting_metrics_.clear();
    state_is_written_ = false;
  }

  void announce(const NodeView& view) {
    take_view(view);
    publish();
  }

  [[nodiscard]] advice::Shape shape() const {
    return {advice::Amounts(view_.current ? view_.current->capacity : Resources()), node_ ? node_->max_pods : 0};
  }

  [[nodiscard]] UsageFigures latest_usage(const DaemonHistory& history) const {
    // An agent that has just started must not report that the pods have gone.
    return {history.peak(), samples_.node.details.is_under_pressure(),
            samples_.knows_what_to_measure ? build_workloads(samples_.containers) : written_.usage().workloads};
  }

  [[nodiscard]] News news_in(const UsageFigures& usage) const {
    // `tare recommend` should not have to wait for the first history.
    const bool has_first_history = has_recorded_ && daemons_.history.empty();
    return has_first_history ? News::State : written_.compare(usage);
  }

  // Writes the status if it has news, or is getting old. False if that failed.
  bool publish() {
    std::unique_lock lock(mutex_);
    if (view_.report.node_uid.empty() || !pods_listed_ || !history_) return true;
    const UsageFigures usage = latest_usage(*history_);
    const Time now = k8s::now();
    const bool is_due = schedule_.is_due(news_in(usage), now - progress_.reported);
    if (state_is_written_ && !is_due) return true;
    Json status = build_state(view_, pods_, protection_);
    state_is_written_ = written_.has_state(status);
    if (state_is_written_ && !is_due) return true;
    status["workloads"] = usage.workloads;
    DaemonHistory::Figures daemons = history_->figures(shape(), now);
    status["daemons"] = build_daemons(samples_, daemons);
    lock.unlock();

    status["reportedAt"] = k8s::format_time(now);
    try {
      client_.patch(status_path(), k8s::Client::Patch::Operations,
                    Json::array({{{"op", "add"}, {"path", "/status"}, {"value", status}}}));
    } catch (const k8s::ApiError& error) {
      telemetry::log_warning(error.what());
      return false;
    }
    lock.lock();
    written_ = WrittenStatus(status);
    daemons_ = std::move(daemons);
    progress_.reported = now;
    return true;
  }

  // What was recorded since the last write, for the next agent.
  void save_history() {
    std::unique_lock lock(mutex_);
    if (!has_recorded_ || !history_ || !written_.has_daemons()) return;
    const Json daemons = build_daemons(samples_, history_->figures(shape(), k8s::now()));
    const Json patch{{{"op", "test"}, {"path", "/status/nodeUID"}, {"value", assignment_.spec.node_uid}},
                     {{"op", "add"}, {"path", "/status/daemons"}, {"value", daemons}}};
    lock.unlock();
    try {
      k8s::Client(client_.config(), {.timeout = std::chrono::seconds(2)})
          .patch(status_path(), k8s::Client::Patch::Operations, patch);
    } catch (const k8s::ApiError& error) {
      telemetry::log_warning(fmt::format("the last minutes of history are lost: {}", error.what()));
    }
  }

  [[nodiscard]] std::string status_path() const {
    return fmt::format("{}/{}/status", api::kReportsPath, options_.node_name);
  }

  std::string metrics() {
    const std::lock_guard lock(mutex_);
    if (lasting_metrics_.empty())
      lasting_metrics_ = render_lasting(options_.node_name, view_, samples_.node.details.services);
    return lasting_metrics_ + render_latest(options_.node_name, view_, samples_, daemons_, progress_, protection_);
  }

  bool is_sampling() {
    const std::lock_guard lock(mutex_);
    return Clock::now() - sampled_at_ < kMostMissedSamples * sample_interval_ + kLivenessGrace;
  }

  bool is_ready() {
    const std::lock_guard lock(mutex_);
    return view_.state.state != rollout::State::Unknown && samples_.at != Time() &&
           Clock::now() - sampled_at_ < kMostMissedSamples * sample_interval_ + kReadinessGrace;
  }

  const Options& options_;
  std::stop_token stop_;
  posix::Root root_;
  Span sample_interval_;
  Span window_;
  Span check_interval_;
  StatusSchedule schedule_;
  k8s::Client client_;
  NodeReconciler reconciler_;
  ProtectionLoop protection_loop_;

  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool must_reconcile_ = false;
  Assignment assignment_;
  std::string assignment_digest_;
  std::int64_t assignment_version_ = 0;
  std::map<std::string, kubelet::BoundPod> pods_;
  std::optional<kubelet::OwnNode> node_;
  bool pods_listed_ = false;
  bool pods_went_ = false;
  Samples samples_;
  ProtectionStatus protection_;
  std::optional<DaemonHistory> history_;  ///< absent until the NodeReport is read
  bool has_recorded_ = false;
  DaemonHistory::Figures daemons_;  ///< as last written
  Moment started_ = Clock::now();
  Moment sampled_at_ = started_;
  NodeView view_;
  std::string lasting_metrics_;  ///< empty from a change until the next scrape
  WrittenStatus written_;
  bool state_is_written_ = false;  ///< known to be, since the view or the protection last changed
  Progress progress_;
};

}  // namespace

void serve(const Options& options, const std::stop_token& stop) { Agent(options, stop).run(); }

}  // namespace tare::agent
