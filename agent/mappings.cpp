#include "agent/mappings.h"

#include <condition_variable>
#include <ctime>
#include <deque>
#include <mutex>
#include <thread>

#include "telemetry/log.h"

namespace tare::agent {
namespace {

constexpr int kSamplesBetweenReads = 4;
// A container waits this many times the CPU of its last read, which holds it to half a percent of a core.
constexpr int kRest = 200;
constexpr std::chrono::seconds kHung{5};
constexpr int kMaxThreads = 16;

std::chrono::nanoseconds own_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

struct MappingsReader::Job {
  Read read;
  std::optional<host::Mappings> latest;
  bool is_waiting = false;
  int samples_since_asked = kSamplesBetweenReads;
  Moment asked_at;
  std::chrono::nanoseconds cost{};
};

struct MappingsReader::Shared {
  std::mutex mutex;
  std::condition_variable wake;
  std::deque<std::weak_ptr<Job>> queue;
  int threads = 0;
  int current = 0;  ///< the number of the one thread that takes jobs
  bool is_reading = false;
  std::optional<Moment> reading_since;  ///< as the sampler first saw it
};

MappingsReader::MappingsReader() : shared_(std::make_shared<Shared>()) {}

MappingsReader::~MappingsReader() {
  const std::lock_guard lock(shared_->mutex);
  ++shared_->current;
  shared_->wake.notify_all();
}

std::shared_ptr<MappingsReader::Job> MappingsReader::make_job(Read read) {
  return std::make_shared<Job>(Job{std::move(read)});
}

MappingsReader::Result MappingsReader::poll(const std::shared_ptr<Job>& job, Moment now) {
  const std::lock_guard lock(shared_->mutex);
  job->samples_since_asked = std::min(job->samples_since_asked + 1, kSamplesBetweenReads);
  if (!job->is_waiting && job->samples_since_asked == kSamplesBetweenReads &&
      now >= job->asked_at + kRest * job->cost) {
    job->is_waiting = true;
    job->samples_since_asked = 0;
    job->asked_at = now;
    shared_->queue.push_back(job);
  }
  return {job->latest, (job->is_waiting && now - job->asked_at > kHung) || (job->latest && job->latest->is_partial)};
}

void MappingsReader::start(Moment now) {
  std::unique_lock lock(shared_->mutex);
  Shared& shared = *shared_;
  if (shared.is_reading && !shared.reading_since) shared.reading_since = now;
  std::erase_if(shared.queue, [](const std::weak_ptr<Job>& job) { return job.expired(); });
  if (shared.queue.empty()) return;
  const bool hangs = shared.reading_since && now - *shared.reading_since > kHung;
  if (shared.threads == 0 || (hangs && shared.threads < kMaxThreads)) {
    if (hangs) telemetry::log_warning("a container's mapped files do not answer; its mappings are marked as stale");
    std::thread(work, shared_, shared.current + 1).detach();
    ++shared.current;
    ++shared.threads;
    shared.is_reading = false;
    shared.reading_since.reset();
  }
  lock.unlock();
  shared.wake.notify_all();
}

void MappingsReader::work(const std::shared_ptr<Shared>& shared, int number) {
  std::unique_lock lock(shared->mutex);
  for (;;) {
    shared->wake.wait(lock, [&] { return shared->current != number || !shared->queue.empty(); });
    if (shared->current != number) break;
    const auto job = shared->queue.front().lock();
    shared->queue.pop_front();
    if (!job) continue;
    shared->is_reading = true;
    lock.unlock();
    const auto before = own_cpu_time();
    std::optional<host::Mappings> found;
    try {
      found = job->read();
    } catch (const std::exception& error) {
      telemetry::log(telemetry::Level::Debug, error.what());
    }
    const auto cost = own_cpu_time() - before;
    lock.lock();
    job->latest = found;
    job->cost = cost;
    job->is_waiting = false;
    if (shared->current != number) break;
    shared->is_reading = false;
    shared->reading_since.reset();
  }
  --shared->threads;
}

}  // namespace tare::agent
