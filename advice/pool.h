#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "advice/fit.h"

namespace tare::advice {

/// The histories of a pool's nodes, present and gone, in bounded space.
class Pool {
 public:
  explicit Pool(Time now) : now_(now) {}

  enum class Report { Fresh, Stale, NotDueYet };

  /// A node that is in the pool now. It counts as missing unless its report is fresh, and its history can be true.
  void add_node(NodeHistory node, Report report = Report::Fresh);
  /// What `to_keep` gave earlier. A figure of a node that is still here never falls by this.
  void add_kept(NodeHistory node);

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Histories nodes() const;
  /// Of the nodes that are here; of those that have gone, if none is.
  [[nodiscard]] std::vector<Shape> shapes() const;
  [[nodiscard]] std::int64_t present() const { return present_; }
  [[nodiscard]] std::int64_t reporting() const { return reporting_; }
  /// The first few, each with the reason.
  [[nodiscard]] const std::map<std::string, std::string>& missing() const { return missing_; }
  [[nodiscard]] std::int64_t missing_count() const { return missing_count_; }

 private:
  void keep(NodeHistory node);
  void thin_out();

  Time now_;
  std::vector<NodeHistory> nodes_;
  std::vector<Shape> shapes_;
  std::int64_t present_ = 0;
  std::int64_t reporting_ = 0;
  std::map<std::string, std::string> missing_;
  std::int64_t missing_count_ = 0;
};

/// Since the first of them was observed, less the days on which none was.
[[nodiscard]] Seconds history_length(const Histories& nodes, Time now);

using Fits = std::map<Resource, Fit>;

[[nodiscard]] Fits fit_all(const Histories& nodes);

/// The few summaries of each day that hold the fits up, for when their nodes have gone. Outliers' are left out.
[[nodiscard]] std::vector<NodeHistory> to_keep(const Pool& pool, const Fits& fits);

}  // namespace tare::advice
