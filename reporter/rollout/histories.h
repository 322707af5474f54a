#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "advice/adapt.h"
#include "k8s/client/client.h"
#include "k8s/objects/node.h"
#include "reporter/work_queue.h"

namespace tare::reporter {

/// The nodes of the adaptive policies. The cache keeps no history, which would be most of the reporter's memory, so
/// it is listed now and then.
class HistoryQuery {
 public:
  void add_policy(const std::string& name, std::int64_t headroom_percent, std::vector<advice::NodeHistory> kept);
  /// A node that can have no agent is passed over.
  void add_node(const std::string& policy, const k8s::Node& node);

  [[nodiscard]] bool empty() const { return policies_.empty(); }

  /// Lists the NodeReports, and weighs them by policy. Throws ApiError.
  [[nodiscard]] std::map<std::string, advice::Evidence> run(k8s::Client& client, Time now);

 private:
  struct Policy {
    std::int64_t headroom_percent = 0;
    std::vector<advice::NodeHistory> kept;
  };

  struct Member {
    const std::string* policy = nullptr;
    std::string uid;
    Time created;
    advice::Shape shape;
  };

  std::map<std::string, Policy> policies_;
  std::map<std::string, Member> members_;
};

/// Runs a HistoryQuery at intervals. One list of NodeReports serves every adaptive policy.
class Histories {
 public:
  using Evidence = std::map<std::string, advice::Evidence>;

  struct Request {
    HistoryQuery query;
    std::function<void(Evidence)> answered;  ///< on the loop
  };

  Histories(k8s::Loop& loop, k8s::Client& client, Seconds interval, std::function<Request()> ask)
      : client_(client),
        interval_(interval),
        ask_(std::move(ask)),
        queue_(loop, 1, [this](const std::string&) { return list(); }) {}

  WorkQueue& queue() { return queue_; }

  /// And a few times after that, because new agents take a moment to report.
  void list_soon();

 private:
  [[nodiscard]] Work list();

  k8s::Client& client_;
  Seconds interval_;
  Seconds wait_{};
  std::function<Request()> ask_;
  WorkQueue queue_;
};

}  // namespace tare::reporter
