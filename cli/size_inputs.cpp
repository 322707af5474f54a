#include "cli/size_inputs.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstring>
#include <memory>

#include "api/scheduling.h"
#include "cli/terminal.h"
#include "document/stream.h"
#include "posix/file.h"
#include "reservation/quantity.h"

namespace tare::cli {
namespace {

using document::Field;

constexpr std::size_t kMaxNodesBytes = std::size_t{512} << 20;
// No API server stores an object of half that.
constexpr std::size_t kMaxNodeBytes = std::size_t{4} << 20;

class NodeList {
 public:
  explicit NodeList(std::string source) : source_(std::move(source)) {}

  void add(const Json& object) {
    const std::string kind = document::text_at(object, {"kind"});
    if (kind.ends_with("List")) {
      for (const Json& item : document::items_at(object, {"items"})) add(item);
      return;
    }
    k8s::Node node = k8s::read_node(object);
    const bool has_capacity = node.capacity[Resource::Cpu] && node.capacity[Resource::Memory];
    if (kind != "Node" && (!kind.empty() || (node.name.empty() && !has_capacity))) {
      throw std::invalid_argument(
          fmt::format("item {} ({:?}) is not a Node; give the output of `kubectl get nodes -o json`",
                      nodes_.size() + skipped_ + 1, node.name.substr(0, 253)));
    }
    if (has_capacity) {
      nodes_.push_back(std::move(node));
    } else if (skipped_++ == 0) {
      first_skipped_ = node.name.substr(0, 253);
    }
  }

  std::vector<k8s::Node> finish() && {
    if (skipped_ > 0) {
      tell("warning",
           fmt::format("{}: skipped the Node {:?}{}, with no valid CPU and memory in status.capacity", source_,
                       first_skipped_, skipped_ > 1 ? fmt::format(" and {} more", skipped_ - 1) : ""));
    }
    return std::move(nodes_);
  }

 private:
  std::string source_;
  std::vector<k8s::Node> nodes_;
  std::size_t skipped_ = 0;
  std::string first_skipped_;
};

std::string source_of(const std::string& path) { return path == "-" ? "standard input" : path; }

// A large fleet's list is read one Node at a time. `read` gives the next bytes, or none at the end.
void stream_nodes(std::string text, const std::function<std::string(std::size_t)>& read, const std::string& source,
                  NodeList& list) {
  static const document::Projection kWanted{
      {"kind"}, {"metadata", "name"},   {"metadata", "labels"},    {"metadata", "deletionTimestamp"},
      {"spec"}, {"status", "capacity"}, {"status", "allocatable"}, {"status", "conditions"}};
  constexpr std::size_t kPiece = std::size_t{64} << 10;
  std::size_t total = 0;
  std::size_t of_item = 0;
  document::ObjectStream stream(kWanted, source, [&](const Json& object) {
    of_item = 0;
    list.add(object);
  });
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (; !text.empty(); text = read(kPiece)) {
    for (std::size_t at = 0; at < text.size(); at += kPiece) {
      const std::string_view piece = std::string_view(text).substr(at, kPiece);
      if (piece.find_first_not_of(" \t\r\n") != std::string_view::npos) of_item += piece.size();
      stream.feed(piece);
      if (of_item > kMaxNodeBytes + kPiece)
        throw std::invalid_argument(
            fmt::format("{}: the item that reaches byte {} is over 4 MiB, which no Node is", source, total + at));
    }
    if ((total += text.size()) > kMaxNodesBytes) throw std::invalid_argument(source + " is over 512 MiB");
  }
  stream.finish();
}

void check_containers(const Field& containers) {
  for (const Field& container : containers.items()) {
    for (const char* side : {"requests", "limits"}) {
      for (const auto& [name, amount] : container["resources"][side].members()) {
        if (amount) static_cast<void>(amount.parse(reservation::parse_quantity));
      }
    }
  }
}

// As far as a plan reads it. In a cluster, the API server has done this.
void check_workload(const Field& spec) {
  if (spec["replicas"]) static_cast<void>(spec["replicas"].integer(0, 1'000'000'000));
  static_cast<void>(k8s::read_selector(spec.required("selector")));
  const Field pod = spec.required("template").required("spec");
  check_containers(pod.required("containers"));
  check_containers(pod["initContainers"]);
  static_cast<void>(k8s::read_labels(pod["nodeSelector"]));
  static_cast<void>(api::read_tolerations(pod["tolerations"]));
  static_cast<void>(api::read_affinity(pod["affinity"]));
  for (const Field& each : pod["topologySpreadConstraints"].items())
    static_cast<void>(each.required("topologyKey").text());
}

}  // namespace

std::vector<k8s::Node> load_nodes(const std::string& path) {
  const std::string source = source_of(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> opened(path == "-" ? nullptr : std::fopen(path.c_str(), "rbe"),
                                                               std::fclose);
  std::FILE* file = path == "-" ? stdin : opened.get();
  const auto read = [&](std::size_t most) {
    std::string bytes(most, 0);
    if (file != nullptr) bytes.resize(std::fread(bytes.data(), 1, most, file));
    if (file == nullptr || std::ferror(file) != 0)
      throw std::invalid_argument(fmt::format("cannot read {}: {}", source, std::strerror(errno)));
    return bytes;
  };
  NodeList list(source);
  std::string text = read(posix::kMaxFileBytes + 1);
  if (text.size() > posix::kMaxFileBytes) {
    stream_nodes(std::move(text), read, source, list);
    return std::move(list).finish();
  }
  for (const auto& each : document::parse_documents(text, source)) {
    try {
      list.add(each.value);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(source + ": " + error.what());
    }
  }
  return std::move(list).finish();
}

sizing::Objects load_manifests(const std::string& path, const std::string& namespace_) {
  struct Manifests {
    std::vector<document::Document> documents;
    std::multimap<std::string, Field> by_kind;
  };
  const auto manifests = std::make_shared<Manifests>();
  manifests->documents = document::parse_documents(posix::read_input(path), source_of(path));
  for (const document::Document& each : manifests->documents) {
    const Field top(each);
    for (const Field& object :
         top.required("kind").text().ends_with("List") ? top["items"].items() : std::vector{top}) {
      const std::string own = document::text_at(object.json(), {"metadata", "namespace"});
      if (own.empty() || namespace_.empty() || own == namespace_)
        manifests->by_kind.emplace(object.required("kind").text(), object);
    }
  }
  const auto get = [manifests](const std::string& kind, const std::string& name) {
    std::optional<Json> found;
    for (auto [each, end] = manifests->by_kind.equal_range(kind); each != end; ++each) {
      const Field& object = each->second;
      if (document::at(object.json(), {"metadata", "name"}) != name) continue;
      if (found) object["metadata"]["name"].refuse(fmt::format("names a second {}; choose one with --namespace", kind));
      if (!kind.starts_with("Vald")) check_workload(object.required("spec"));
      found = object.json();
    }
    return found;
  };
  const auto list = [manifests](const std::string& kind) {
    std::vector<Json> found;
    for (auto [each, end] = manifests->by_kind.equal_range(kind); each != end; ++each)
      found.push_back(each->second.json());
    return found;
  };
  return {get, list};
}

}  // namespace tare::cli
