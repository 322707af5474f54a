#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <future>
#include <numbers>
#include <random>
#include <thread>

#include "agent/exposition.h"
#include "agent/status_schedule.h"
#include "host/kernel_memory.h"
#include "host/totals.h"
#include "k8s/objects/pod.h"
#include "kubelet/discover/configuration.h"
#include "support.h"

namespace tare::test {
namespace {

// The trend after each sample of a two-hour run, with the agent's default interval and window.
std::vector<double> trends(const std::function<double(double)>& bytes_at) {
  advice::Trend history(std::chrono::minutes(30));
  std::vector<double> found;
  for (int second = 0; second < 7200; second += 15) {
    history.add(Moment(std::chrono::seconds(second)), {static_cast<std::int64_t>(bytes_at(second))});
    if (const auto growth = history.growth()) found.push_back(*growth);
  }
  EXPECT_GT(found.size(), 400U);
  return found;
}

TEST(Trend, MeasuresSteadyGrowthWithinFivePercent) {
  std::minstd_rand random(1);
  const std::vector<std::function<double(double)>> loads{
      [](double t) { return 1e9 + 1e5 * t; },
      [&](double t) { return 1e9 + 1e5 * t + static_cast<double>(random() % 3'000'000); },
      [](double t) { return 1e9 + 1e5 * t + (t > 3000 ? 5e9 : 0); },
      [](double t) { return 1e9 + 1e5 * 40 * std::floor(t / 40); }};
  for (const auto& load : loads) EXPECT_THAT(trends(load), testing::Each(testing::DoubleNear(1e5, 5e3)));
}

TEST(Trend, SeesNoGrowthInNoiseASawtoothOrAStep) {
  std::minstd_rand random(1);
  std::vector<std::function<double(double)>> loads{
      [](double) { return 1e9; }, [&](double) { return 1e9 + static_cast<double>(random() % 50'000'000); },
      [](double t) { return t > 3000 ? 5e9 : 1e9; },
      [&](double t) { return (t > 3000 ? 5e9 : 1e9) + static_cast<double>(random() % 1'000'000); }};
  for (const double period : {47.0, 120.0, 333.0, 600.0, 850.0})
    loads.emplace_back([=](double t) { return 1e9 + 1e6 * std::fmod(t, period); });
  for (const auto& load : loads) EXPECT_THAT(trends(load), testing::Each(0));
}

struct Layout {
  bool v2;
  std::string pod;  ///< below the top
  std::string container;
};

class EveryLayout : public testing::TestWithParam<Layout> {};

TEST_P(EveryLayout, GivesAContainersMemoryUntilItGoes) {
  const Layout& layout = GetParam();
  const Tree tree;
  const std::string id(64, 'a');
  const std::string pod = fmt::format("/sys/fs/cgroup/{}{}/", layout.v2 ? "" : "memory/", layout.pod);
  const std::string folder = pod + fmt::format(fmt::runtime(layout.container), id);
  if (layout.v2) tree.put("/sys/fs/cgroup/cgroup.controllers", "memory");
  tree.put(pod + "crio-conmon-" + id + ".scope/memory.stat", "anon 1\nfile 1\n");
  tree.put(
      folder + "/memory.stat",
      layout.v2
          ? "anon 100\nfile 90\nshmem 20\nfile_mapped 50\nanon_thp 7\n"
          : "cache 1\nrss 1\ntotal_cache 90\ntotal_rss 100\ntotal_rss_huge 7\ntotal_shmem 20\ntotal_mapped_file 50\n");
  agent::ContainerMeter meter(tree.root(), std::chrono::minutes(30));
  const std::vector<agent::Subject> subjects{{"ns", "pod", "main", id}, {"ns", "new", "main", std::string(64, 'b')}};
  const auto samples = meter.sample(subjects, {});
  ASSERT_EQ(samples.size(), 1U);
  const host::MemoryUse& use = samples[0].memory;
  EXPECT_THAT((std::array{use.anon.value, use.mapped.value, use.shmem.value, use.cache.value}),
              ElementsAre(100, 30, 20, 40));
  EXPECT_FALSE(samples[0].mapped.mappings);
  std::filesystem::remove_all(tree.at(folder));
  EXPECT_THAT(meter.sample(subjects, {}), IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(
    Cgroups, EveryLayout,
    testing::Values(
        Layout{false, "kubepods/burstable/pod1", "{}"}, Layout{true, "kubepods/pod1", "crio-{}"},
        Layout{false, "kubepods.slice/kubepods-pod1.slice", "cri-containerd-{}.scope"},
        Layout{true, "kubepods.slice/kubepods-besteffort.slice/kubepods-besteffort-pod1.slice", "crio-{}.scope"},
        Layout{true, "kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-pod1.slice", "cri-containerd-{}.scope"}),
    [](const auto& each) { return std::to_string(each.index); });

TEST(Containers, ShowMappedFilesBesideSharedMemoryThatIsNotMapped) {
  const Tree tree;
  const std::string id(64, 'a');
  const std::string folder = "/sys/fs/cgroup/kubepods/pod1/" + id;
  tree.put("/sys/fs/cgroup/cgroup.controllers", "memory");
  tree.put(folder + "/memory.stat",
           fmt::format("anon 0\nfile {}\nshmem {}\nfile_mapped {}\n", 200 * kKi, 40 * kKi, 70 * kKi));
  tree.put("/proc/1/status", "RssFile:\t  60 kB\nRssShmem:\t  10 kB\n");
  tree.put("/proc/2/status", "RssShmem:\t  35 kB\n");
  agent::ContainerMeter meter(tree.root(), std::chrono::minutes(30));
  const auto mapped_with = [&](const std::string& processes) {
    tree.put(folder + "/cgroup.procs", processes);
    return meter.sample({{"ns", "pod", "main", id}}, {}).at(0).memory.mapped.value / kKi;
  };
  EXPECT_EQ(mapped_with("1\n"), 60);
  EXPECT_EQ(mapped_with("1\n3\n"), 60) << "a process that has gone maps nothing";
  EXPECT_EQ(mapped_with("1\n2\n"), 30) << "no more is mapped than there is";
  EXPECT_EQ(mapped_with("3\n"), 30) << "with no process to ask, all of it counts as mapped";
}

TEST(Mappings, CountASparseFileOnceAlsoAfterItIsDeleted) {
  const Tree tree;
  const auto measure = [] { return host::read_mappings(posix::Root(), {::getpid(), ::getpid(), 0x7FFFFFFF}).value(); };
  const host::Mappings before = measure();
  tree.put("/index", std::string(kMi, 'x'));
  std::filesystem::resize_file(tree.at("/index"), 10 * kGi);
  const posix::Descriptor file(::open(tree.at("/index").c_str(), O_RDONLY));
  for (int i = 0; i < 2; ++i) ASSERT_NE(::mmap(nullptr, kMi, PROT_READ, MAP_SHARED, file.get(), 0), MAP_FAILED);
  for (int deleted = 0; deleted < 2; ++deleted) {
    EXPECT_EQ(measure().virtual_size - before.virtual_size, Bytes{10 * kGi});
    EXPECT_NEAR(static_cast<double>((measure().on_disk - before.on_disk).value), kMi, 64 * kKi);
    std::filesystem::remove(tree.at("/index"));
  }
  EXPECT_GE(measure().count, before.count + 2);
}

TEST(Mappings, AreMarkedPartialPastTheLimitsAndFuseIsNeverAsked) {
  const Tree tree;
  const std::string line = "1000-3000 r--s 0 00:2a 7 /data/index\n";
  tree.put("/proc/1/root/data/index", std::string(100, 'x'));
  tree.put("/proc/1/maps", line);
  EXPECT_EQ(host::read_mappings(tree.root(), {1}).value().virtual_size, Bytes{100});
  tree.put("/proc/1/mountinfo", "9 1 0:42 / /data rw - fuse.s3fs s3fs rw\n");
  const host::Mappings on_fuse = host::read_mappings(tree.root(), {1}).value();
  EXPECT_EQ(on_fuse.virtual_size, Bytes{0x2000});
  EXPECT_FALSE(on_fuse.is_partial);
  EXPECT_TRUE(host::read_mappings(tree.root(), std::vector<std::int64_t>(65, 1)).value().is_partial);
}

TEST(Mappings, OfOneContainerThatHangHoldUpNoOther) {
  using Reader = agent::MappingsReader;
  std::promise<void> release;
  const auto hung = Reader::make_job([done = release.get_future().share()] {
    done.wait();
    return host::Mappings{1};
  });
  const auto sound = Reader::make_job([] { return host::Mappings{2}; });
  Reader reader;
  Moment now(std::chrono::hours(1));
  const auto sample_until = [&](const std::function<bool(const Reader::Result&, const Reader::Result&)>& holds) {
    for (int i = 0; i < 20'000; ++i, now += std::chrono::seconds(1)) {
      const Reader::Result first = reader.poll(hung, now);
      if (holds(first, reader.poll(sound, now))) return true;
      reader.start(now);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return false;
  };
  EXPECT_TRUE(sample_until([](const auto& a, const auto& b) { return a.is_stale && b.mappings && !b.is_stale; }));
  release.set_value();
  EXPECT_TRUE(sample_until([](const auto& a, const auto&) { return a.mappings && !a.is_stale; }));
}

TEST(Totals, CountOnlineCpusTheSmallerPidLimitAndAllHugePages) {
  const Tree tree;
  tree.put("/sys/devices/system/cpu/online", "0-3,8-11,15\n");
  tree.put("/proc/sys/kernel/threads-max", "20000\n");
  tree.put("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages", "512\n");
  tree.put("/sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages", "2\n");
  const auto machine = host::read_totals(tree.root(), "/var/lib/kubelet");
  EXPECT_EQ(machine.capacity.cpu(), Millicores{9000});
  EXPECT_EQ(machine.capacity.pids(), Pids{20000});
  EXPECT_EQ(machine.huge_pages, Bytes{3 * kGi});
}

TEST(Daemons, AreEverythingOutsidePodsWithTheKernelsShare) {
  const Tree tree;
  tree.put("/sys/fs/cgroup/cgroup.controllers", "memory");
  tree.put("/proc/loadavg", "0.1 0.1 0.1 2/500 77\n");
  tree.put("/proc/pressure/memory", "some avg10=0.00 avg60=0.00 avg300=0.00 total=2500000\nfull total=1\n");
  tree.put("/sys/fs/cgroup/kubepods/pids.current", "100\n");
  tree.put("/sys/fs/cgroup/kubepods/cpu.stat", "usage_usec 0\n");
  tree.put("/proc/meminfo", "SReclaimable: 900000 kB\nSUnreclaim: 51200 kB\nKernelStack: 10240 kB\n");
  agent::NodeMeter meter(tree.root(), std::chrono::seconds(16));
  agent::Samples samples;
  for (std::int64_t second = 0; second < 20; ++second) {
    const std::int64_t cache = second * kGi;
    const auto stat = [&](std::int64_t anon) {
      return fmt::format("anon {0}\nfile {1}\ninactive_file {1}\n", anon, cache);
    };
    tree.put("/sys/fs/cgroup/memory.stat", stat((second == 3 ? 1800 : 1400) * kMi));
    tree.put("/sys/fs/cgroup/kubepods/memory.stat", stat(1000 * kMi) + fmt::format("kernel_stack {}\n", 20 * kMi));
    tree.put("/sys/fs/cgroup/cpu.stat", fmt::format("usage_usec {}\n", second * 200'000));
    samples.node = meter.sample(Moment(std::chrono::seconds(second)));
  }
  const agent::NodeView view{.current = reservation::account({amounts({4000}, {16 * kGi})}, {})};
  const std::string text = agent::render_latest("n", view, samples, {}, {});
  for (const char* line : {"daemons_memory_bytes{node=\"n\"} 461373440\n", "daemons_pids{node=\"n\"} 400\n",
                           "kernel_memory_bytes{node=\"n\"} 41943040\n", "stalled_seconds_total{node=\"n\"} 2.5\n"}) {
    EXPECT_THAT(text, HasSubstr(line));
  }
  EXPECT_THAT(text, testing::Not(HasSubstr("until_full"))) << "page cache does not fill a node";
  EXPECT_EQ(samples.node.for_history.value().used[Resource::Cpu], 200);
}

TEST(Daemons, AreNotChargedForPodsFilesWhereTheHostHasUnmappedSharedMemory) {
  const auto usage = [](std::int64_t file, std::int64_t shmem, std::int64_t mapped) {
    return host::Usage{
        host::parse_memory_stat(fmt::format("anon 0\nfile {}\nshmem {}\nfile_mapped {}\n", file, shmem, mapped))};
  };
  EXPECT_EQ(host::outside(usage(10200, 2000, 8200), usage(8000, 0, 8000)).memory.value().working_set(), Bytes{2200});
}

TEST(Daemons, AreChargedForTheirOwnSocketsAndPipesAndNotForThoseOfPods) {
  const Tree tree;
  tree.put("/sys/fs/cgroup/cgroup.controllers", "memory");
  tree.put("/proc/meminfo", "SUnreclaim: 10 kB\n");
  tree.put("/sys/fs/cgroup/memory.stat", "kernel 9500\nsock 70000\nslab_unreclaimable 1000\nslab_reclaimable 8000\n");
  tree.put("/sys/fs/cgroup/kubepods/memory.stat", "kernel 340\nsock 50000\nslab_unreclaimable 240\n");
  const Bytes kernel = host::read_kernel_memory_outside("kubepods", tree.root(), host::Cgroups(tree.root()));
  EXPECT_EQ(kernel.value, 10'000 + 20'000 + 400) << "slabs, sockets and pipes";
  tree.put("/proc/sys/vm/min_free_kbytes", "65536\n");
  EXPECT_EQ(host::read_kernel_memory_outside("kubepods", tree.root(), host::Cgroups(tree.root())),
            kernel + Bytes{96 * kMi})
      << "and the pages that the kernel keeps free";
}

TEST(Daemons, NeedTheirCodeEvenIfItIsInactiveAndNoOtherCacheEvenIfItIsActive) {
  const auto usage = [](std::string_view stat) { return host::Usage{host::parse_memory_stat(stat)}; };
  const host::Usage pods = usage("anon 1000\nfile 5000\nshmem 4000\nfile_mapped 10\n");
  for (const int inactive : {0, 900}) {
    const host::Usage machine =
        usage(fmt::format("anon 1150\nfile 5900\nshmem 4000\nfile_mapped 86\ninactive_file {}\n", inactive));
    EXPECT_EQ(host::outside(machine, pods).memory.value().needed(), Bytes{150 + 76 / 2});
  }
}

// A machine with cgroup v2, whose pods are below kubelet.slice as kind's are.
class Services : public testing::Test {
 protected:
  Services() {
    tree_.put("/sys/fs/cgroup/cgroup.controllers", "memory");
    set("kubelet.slice/kubelet-kubepods.slice", 9000);
    set("kubelet.slice/kubelet-kubepods.slice/kubelet-kubepods-burstable.slice/a.scope", 9000);
  }

  void set(const std::string& cgroup, std::int64_t mebibytes, int pids = 1, int cpu_seconds = 0, int faults = 0) {
    const std::string folder = "/sys/fs/cgroup/" + cgroup;
    tree_.put(folder + "/memory.stat", fmt::format("anon {}\nfile 0\npgmajfault {}\n", mebibytes * kMi, faults));
    tree_.put(folder + "/pids.current", std::to_string(pids));
    tree_.put(folder + "/cpu.stat", fmt::format("usage_usec {}000000\n", cpu_seconds));
  }

  api::DaemonDetails sample() {
    if (!meter_) meter_.emplace(tree_.root(), std::chrono::minutes(10));
    now_ += std::chrono::seconds(10);
    return meter_->sample(now_).details;
  }

  Tree tree_;

 private:
  std::optional<agent::NodeMeter> meter_;
  Moment now_;
};

TEST_F(Services, AreTheLargestByEachResourceHoweverManyThereAre) {
  for (int i = 1; i <= 40; ++i) set(fmt::format("system.slice/{}.service", i), i, 1 + i / 38);
  set("kubelet.slice/kubelet.service", 100);
  set("system.slice/system-getty.slice/forks.service", 1, 900);
  set("user.slice", 70);
  set("user.slice/user-1000.slice/session-1.scope", 70);
  set("by \xff hand", 60);
  set("", 10'000);
  sample();
  set("system.slice/1.service", 1, 1, 5);
  set("system.slice/2.service", 2000);
  set("", 12'000);
  const api::DaemonDetails details = api::read_daemon_details(api::write_daemon_details(sample()));
  std::vector<std::string> names;
  for (const api::Service& service : details.services) names.push_back(service.name);
  EXPECT_THAT(names, ElementsAre("2.service", "kubelet.service", "user.slice", "by???hand", "40.service", "39.service",
                                 "38.service", "1.service", "forks.service"));
  EXPECT_EQ(describe_largest(details, Resource::Memory), "2.service 1.95Gi, kubelet.service 100Mi, user.slice 70Mi");
  EXPECT_EQ(describe_largest(details, Resource::Cpu), "1.service 500m");
}

TEST_F(Services, AreUnderPressureOnlyByTheirOwnStallsAndFaults) {
  const auto after = [&](int stalled_seconds, int faults, int pods_faults) {
    tree_.put("/sys/fs/cgroup/system.slice/memory.pressure",
              fmt::format("some total=99000000\nfull avg10=0.00 total={}000000\n", stalled_seconds));
    set("", 10'000, 1, 0, faults + pods_faults);
    set("kubelet.slice/kubelet-kubepods.slice", 9000, 1, 0, pods_faults);
    return sample();
  };
  after(1, 0, 0);
  EXPECT_FALSE(after(1, 10, 90'000).is_under_pressure());
  const api::DaemonDetails details = after(7, 4000, 90'000);
  EXPECT_TRUE(details.is_under_pressure());
  EXPECT_EQ(describe_pressure(details), "memory pressure 30%, 200 major faults a second");
}

TEST(Daemons, AreNotChargedForWhatAPodTakesOrFreesBetweenTwoReads) {
  const auto usage = [](std::int64_t anon) {
    return host::Usage{host::parse_memory_stat(fmt::format("anon {}\nfile 0\n", anon))};
  };
  EXPECT_EQ(host::outside(usage(1000), usage(1800), usage(1300)).memory.value().working_set(), Bytes{500});
  EXPECT_EQ(host::outside(usage(1300), usage(1800), usage(1000)).memory.value().working_set(), Bytes{500});
}

// A node of 16Gi with one container, which asks for 4Gi, sampled every 15 seconds.
class Forecast : public testing::Test {
 protected:
  // The metrics once the container with an ID of that letter has used `bytes_at` each second for that long.
  std::string run(char letter, int seconds, const std::function<std::int64_t(int)>& bytes_at) {
    tree_.put("/sys/fs/cgroup/cgroup.controllers", "memory");
    const std::string id(64, letter);
    agent::Samples samples;
    for (int second = 0; second < seconds; second += 15, now_ += std::chrono::seconds(15)) {
      const std::string stat = fmt::format("anon {}\nfile {}\n", bytes_at(second), kGi);
      for (const std::string& cgroup : {std::string("kubepods"), "kubepods/pod1/" + id})
        tree_.put("/sys/fs/cgroup/" + cgroup + "/memory.stat", stat);
      if (!node_) node_.emplace(tree_.root(), std::chrono::minutes(10));
      if (!containers_) containers_.emplace(tree_.root(), std::chrono::minutes(10));
      samples = {node_->sample(now_), containers_->sample({{"ns", "pod", "main", id, {4 * kGi}}}, now_)};
    }
    const reservation::KubeletValues kubelet{kubelet::from_groups(yaml("kubeReserved: {memory: 8Gi}"))};
    return agent::render_latest("n", {.current = reservation::account({amounts({4000}, {16 * kGi})}, kubelet)}, samples,
                                {}, {});
  }

  static double value_of(const std::string& text, const std::string& family) {
    return std::stod(text.substr(text.find("} ", text.find("\n" + family + "{")) + 2));
  }

 private:
  Tree tree_;
  std::optional<agent::NodeMeter> node_;
  std::optional<agent::ContainerMeter> containers_;
  Moment now_;
};

TEST_F(Forecast, SaysWhenTheRequestAndAllocatableAreReachedButNotFarPastItsHistory) {
  EXPECT_THAT(run('a', 630, [](int second) { return kGi + second * kMi; }), testing::Not(HasSubstr("seconds_until")));
  const std::string text = run('a', 2280, [](int second) { return kGi + (630 + second) * kMi; });
  EXPECT_NEAR(value_of(text, "tare_container_seconds_until_request"), 3 * 1024 - 2895, 1);
  EXPECT_THAT(text, testing::Not(HasSubstr("tare_node_seconds_until_full")));
  const std::string later = run('a', 780, [](int second) { return kGi + (2910 + second) * kMi; });
  EXPECT_NEAR(value_of(later, "tare_node_seconds_until_full"), 7 * 1024 - 3675, 1);
  EXPECT_NEAR(value_of(later, "tare_node_seconds_until_full_interval"), 7 * 1024 - 3675, 1);
}

// The forecast after each minute of two days.
std::vector<double> forecasts(const std::function<double(double)>& bytes_at) {
  advice::Forecaster forecaster(std::chrono::minutes(30));
  std::vector<double> found;
  for (int second = 0; second < 2 * 86'400; second += 60) {
    forecaster.add(Moment(std::chrono::seconds(second)), {static_cast<std::int64_t>(bytes_at(second))});
    found.push_back(forecaster.forecast().value_or(advice::Forecast()).growth);
  }
  return found;
}

TEST(Forecaster, FindsASlowLeakUnderNoiseAndLetsGoWhenItEnds) {
  std::minstd_rand random(1);
  const auto found = forecasts(
      [&](double t) { return 1e9 + 1e4 * std::min(t, 86'400.0) + static_cast<double>(random() % 100'000'000); });
  EXPECT_THAT(std::vector(found.begin() + 1000, found.begin() + 1440), testing::Each(testing::DoubleNear(1e4, 1e3)));
  EXPECT_EQ(found.back(), 0);
}

TEST(Forecaster, TakesNoStepAndNoToothThatItHasSeenBeforeForGrowth) {
  EXPECT_THAT(forecasts([](double t) { return t > 9000 ? 5e9 : 1e9; }), testing::Each(0));
  for (const double period : {600.0, 2500.0, 7200.0}) {
    const auto found = forecasts([=](double t) { return 1e9 + 1e5 * std::fmod(t, period); });
    const auto alarmed = std::count_if(found.begin() + 240, found.end(), [](double growth) { return growth > 0; });
    EXPECT_LT(alarmed, 60) << period;
  }
}

TEST(Forecaster, TakesNoWarmUpOfTwoHoursForGrowthOfMoreThanAnHour) {
  advice::Forecaster forecaster(std::chrono::minutes(30));
  for (int minute = 0; minute < 600; ++minute) {
    forecaster.add(Moment(std::chrono::minutes(minute)), {kGi + std::min(minute, 120) * 10 * kMi});
    EXPECT_LE(forecaster.forecast().value_or(advice::Forecast()).horizon, std::chrono::minutes(61)) << minute;
  }
}

TEST(Forecaster, TakesNoMorningThatEndsInAStepForDaysOfGrowth) {
  const auto found = forecasts([](double t) {
    const double cycle = 8e7 * std::sin(2 * std::numbers::pi * t / 86'400);
    return 3.5e8 + cycle + (t > 31 * 3600 ? 2.6e8 : 0);
  });
  // From the second hour after the step until the next morning.
  EXPECT_THAT(std::vector(found.begin() + 1980, found.begin() + 2700), testing::Each(0));
}

TEST_F(Forecast, MakesNothingOfARestartAndTheLoadThatFollows) {
  run('a', 600, [](int) { return 3 * kGi; });
  for (int round = 0; round < 50; ++round) {
    const auto loading = [&](int) { return std::min(round, 3) * kGi; };
    EXPECT_THAT(run('b', 15, loading), testing::Not(HasSubstr("seconds_until"))) << round;
  }
}

TEST(Status, IsNewsOnlyWhenItMatters) {
  const auto news = [](const std::string& change) {
    const Json written =
        yaml("{state: InSync, message: a, daemons: {peak: {memoryBytes: 1000000000}}, workloads: [{pods: 1}]}");
    Json now = written;
    now.merge_patch(yaml(change));
    const agent::WrittenStatus before(written);
    return before.has_state(now) ? before.compare(agent::WrittenStatus(now).usage()) : agent::News::State;
  };
  EXPECT_EQ(news("{message: b, daemons: {used: {pids: 900}, peak: {memoryBytes: 1090000000}}}"), agent::News::None);
  EXPECT_EQ(news("daemons: {peak: {memoryBytes: 1200000000}}"), agent::News::Usage);
  EXPECT_EQ(news("workloads: [{pods: 2}]"), agent::News::Usage);
  EXPECT_EQ(news("workloads: []"), agent::News::State);
  EXPECT_EQ(news("state: Drifted"), agent::News::State);
}

TEST(Status, IsWrittenAtOnceForStateLaterForUsageAndLastForNothing) {
  using namespace std::chrono_literals;
  const agent::StatusSchedule schedule{.with_new_usage = 1min, .with_no_news = 8min};
  for (const auto& [news, due] :
       std::map<agent::News, std::chrono::minutes>{{agent::News::Usage, 1min}, {agent::News::None, 8min}}) {
    EXPECT_FALSE(schedule.is_due(news, due - 1s));
    EXPECT_TRUE(schedule.is_due(news, due));
  }
  EXPECT_TRUE(schedule.is_due(agent::News::State, 0s));
}

TEST(Pod, RequestsAreWhatTheKubeletAdmitsItBy) {
  const auto asks = [](const char* cpu, const char* more = "") {
    return fmt::format("{{name: c{0}, resources: {{requests: {{cpu: {0}}}}}{1}}}", cpu, more);
  };
  const std::string resizing = "status: {containerStatuses: [{name: c5, allocatedResources: {cpu: 2}, resources: {}}]";
  for (const auto& [pod, cores] : std::map<std::string, std::int64_t>{
           {fmt::format("spec: {{containers: [{}, {}], initContainers: [{}]}}", asks("1"), asks("2"), asks("4")), 4},
           {fmt::format("spec: {{containers: [{}], initContainers: [{}, {}]}}", asks("1"),
                        asks("2", ", restartPolicy: Always"), asks("4")),
            6},
           {fmt::format("spec: {{containers: [{}], resources: {{requests: {{cpu: 3}}}}, overhead: {{cpu: 1}}}}",
                        asks("1")),
            4},
           {fmt::format("spec: {{containers: [{}]}}\nstatus: {{phase: Succeeded}}", asks("1")), 0},
           {fmt::format("spec: {{containers: [{}]}}\n{}}}", asks("5"), resizing), 5},
           {fmt::format("spec: {{containers: [{}]}}\n{}, resize: Infeasible}}", asks("5"), resizing), 2}}) {
    EXPECT_EQ(k8s::pod_requests(yaml(pod)).cpu().value, cores * 1000) << pod;
  }
}

}  // namespace
}  // namespace tare::test
