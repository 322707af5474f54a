#include "reporter/work_queue.h"

#include "k8s/client/error.h"

namespace tare::reporter {

void WorkQueue::schedule(const std::string& name, Clock::time_point due) {
  if (const auto old = due_.find(name); old != due_.end()) queue_.erase({old->second, name});
  due_[name] = due;
  queue_.emplace(due, name);
}

void WorkQueue::add(const std::string& name, Clock::duration delay) {
  const auto due = Clock::now() + delay;
  const auto old = due_.find(name);
  if (old == due_.end() || (due < old->second && !failing_.contains(name))) schedule(name, due);
}

Clock::time_point WorkQueue::next() const {
  return queue_.empty() ? Clock::time_point::max() : std::max(queue_.begin()->first, resume_at_);
}

void WorkQueue::back_off(std::chrono::seconds at_least) {
  if (Clock::now() - resume_at_ > std::chrono::seconds(2)) backoff_.reset();
  resume_at_ = Clock::now() + backoff_.next(at_least);
}

void WorkQueue::run_one(const std::function<void(const std::string&)>& work) {
  if (next() > Clock::now()) return;
  const std::string name = queue_.begin()->second;
  queue_.erase(queue_.begin());
  due_.erase(name);
  try {
    work(name);
    failing_.erase(name);
  } catch (const std::exception&) {
    schedule(name, Clock::now() + failing_[name].next());
    throw;
  }
}

}  // namespace tare::reporter
