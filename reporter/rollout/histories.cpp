#include "reporter/rollout/histories.h"

#include <algorithm>

#include "posix/memory.h"

namespace tare::reporter {
namespace {

// The one name in the queue.
constexpr const char* kHistories = "the daemons' history";

}  // namespace

void Histories::list_in_time() { queue_.add(kHistories, interval_); }

void Histories::list_soon() {
  constexpr Seconds kUntilFirstList{1};
  constexpr Seconds kUntilSecondList{20};
  queue_.add(kHistories, kUntilFirstList);
  wait_ = kUntilSecondList;
}

Work Histories::list() {
  Request request = ask_();
  if (request.query.empty()) co_return;
  posix::release_memory();  // a list is the peak of the reporter's memory
  ByPolicy found;
  co_await on_worker([&] { found = request.query.run(client_, k8s::now()); });
  request.answered(std::move(found));
  queue_.add(kHistories, std::min(wait_, interval_));
  wait_ = std::min(2 * wait_, interval_);
}

}  // namespace tare::reporter
