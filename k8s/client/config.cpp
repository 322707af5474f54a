#include "k8s/client/config.h"

#include <fmt/format.h>
#include <openssl/evp.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>

#include "document/yaml.h"
#include "posix/file.h"
#include "posix/subprocess.h"
#include "posix/text.h"

namespace tare::k8s {
namespace {

using document::at;
using document::items_at;
using document::text_at;

constexpr std::chrono::seconds kRereadAfter{60};

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A cluster, context or user, and the file that defines it.
struct Entry {
  std::string file;
  Json value;

  [[nodiscard]] std::string path_at(std::string_view key, const posix::Root& root) const {
    const std::string path = text_at(value, {key});
    if (path.empty()) return "";
    return root.locate(path.starts_with('/') ? path : posix::parent_of(file) + "/" + path);
  }

  [[nodiscard]] std::string data_at(std::string_view key) const {
    std::string encoded = text_at(value, {key});
    std::erase_if(encoded, [](char c) { return c == '\n' || c == '\r' || c == ' '; });
    std::string decoded(encoded.size(), '\0');
    const int size =
        EVP_DecodeBlock(reinterpret_cast<unsigned char*>(decoded.data()),
                        reinterpret_cast<const unsigned char*>(encoded.data()), static_cast<int>(encoded.size()));
    if (size < 0) throw std::invalid_argument(fmt::format("{}: {} is not base64", file, key));
    decoded.erase(decoded.find_last_not_of('\0') + 1);
    return decoded;
  }
};

Entry find_entry(const std::vector<Entry>& files, const std::string& kind, const std::string& name) {
  for (const Entry& file : files) {
    for (const Json& item : items_at(file.value, {kind + "s"})) {
      if (at(item, {"name"}) == name) return {file.file, at(item, {kind})};
    }
  }
  throw std::invalid_argument(fmt::format("{}: there is no {} named {:?}", files.at(0).file, kind, name));
}

ExecPlugin read_plugin(const Entry& user, const Entry& cluster, const posix::Root& root) {
  const Json& exec = at(user.value, {"exec"});
  std::string program = text_at(exec, {"command"});
  if (program.find('/') != std::string::npos) program = Entry{user.file, exec}.path_at("command", root);
  ExecPlugin plugin{{program}};
  for (const Json& argument : items_at(exec, {"args"})) plugin.command.push_back(text_at(argument, {}));
  for (const Json& variable : items_at(exec, {"env"})) {
    plugin.environment.push_back(text_at(variable, {"name"}) + "=" + text_at(variable, {"value"}));
  }
  Json info{{"apiVersion", at(exec, {"apiVersion"})}, {"kind", "ExecCredential"}, {"spec", {{"interactive", false}}}};
  if (document::is_true_at(exec, {"provideClusterInfo"})) info["spec"]["cluster"] = cluster.value;
  plugin.environment.push_back("KUBERNETES_EXEC_INFO=" + document::to_text(info));
  return plugin;
}

void run_plugin(const ExecPlugin& plugin, Credentials& credentials) {
  // Not parse_json: its complaint would quote the output, which is secret.
  const Json answer =
      Json::parse(posix::run_program(plugin.command, std::chrono::minutes(1), plugin.environment), nullptr, false);
  credentials.token = text_at(answer, {"status", "token"});
  credentials.tls.certificate = text_at(answer, {"status", "clientCertificateData"});
  credentials.tls.key = text_at(answer, {"status", "clientKeyData"});
  if (credentials.token.empty() && credentials.tls.certificate.empty()) {
    throw std::runtime_error(plugin.command[0] + " printed no ExecCredential with a token or a certificate");
  }
  std::tm expiry{};
  const std::string stamp = text_at(answer, {"status", "expirationTimestamp"});
  const bool expires = ::strptime(stamp.c_str(), "%Y-%m-%dT%H:%M:%SZ", &expiry) != nullptr;
  credentials.lifetime =
      expires ? std::chrono::seconds(::timegm(&expiry) - std::time(nullptr) - 10) : std::chrono::minutes(10);
}

Config service_account_config() {
  const std::string folder = "/var/run/secrets/kubernetes.io/serviceaccount/";
  Config config{.endpoint = {environment("KUBERNETES_SERVICE_HOST"), environment("KUBERNETES_SERVICE_PORT")},
                .token_file = folder + "token"};
  config.tls.authority = posix::read_input(folder + "ca.crt");
  config.namespace_ = posix::trim(posix::read_input(folder + "namespace"));
  return config;
}

}  // namespace

Endpoint parse_server(std::string_view url) {
  constexpr std::string_view kScheme = "https://";
  if (!url.starts_with(kScheme)) throw std::invalid_argument(fmt::format("the server {:?} is not an https URL", url));
  const std::string_view rest = url.substr(kScheme.size());
  std::string_view host = rest.substr(0, rest.find('/'));
  Endpoint endpoint{.port = "443", .prefix = std::string(rest.substr(host.size()))};
  endpoint.prefix.erase(endpoint.prefix.find_last_not_of('/') + 1);
  if (const auto colon = host.rfind(':'); colon != std::string_view::npos && !host.ends_with(']')) {
    endpoint.port = host.substr(colon + 1);
    host = host.substr(0, colon);
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || !posix::to_integer(endpoint.port)) {
    throw std::invalid_argument(fmt::format("the server {:?} has no valid host and port", url));
  }
  endpoint.host = host;
  return endpoint;
}

Credentials fetch_credentials(const Config& config) {
  Credentials credentials{config.tls, config.token, kRereadAfter};
  if (!config.token_file.empty()) credentials.token = posix::trim(posix::read_input(config.token_file));
  if (!config.certificate_file.empty()) credentials.tls.certificate = posix::read_input(config.certificate_file);
  if (!config.key_file.empty()) credentials.tls.key = posix::read_input(config.key_file);
  if (config.exec) run_plugin(*config.exec, credentials);
  return credentials;
}

Config load_kubeconfig(const std::vector<std::string>& paths, const std::string& context, const posix::Root& root) {
  std::vector<Entry> files;
  std::string chosen = context;
  for (const std::string& path : paths) {
    const auto text = root.read(path);
    if (!text) continue;
    files.push_back({path, document::parse_first(*text, path)});
    if (chosen.empty()) chosen = text_at(files.back().value, {"current-context"});
  }
  if (files.empty()) throw std::invalid_argument(fmt::format("{}: no such kubeconfig", fmt::join(paths, ", ")));
  if (chosen.empty()) throw std::invalid_argument(files[0].file + ": no current-context; pass --context");

  const Json names = find_entry(files, "context", chosen).value;
  const Entry cluster = find_entry(files, "cluster", text_at(names, {"cluster"}));
  const Entry user = text_at(names, {"user"}).empty() ? Entry() : find_entry(files, "user", text_at(names, {"user"}));
  // Going on without these would act as someone else, or by another route, than the file asks.
  for (const auto& [entry, key] : {std::pair{&user, "as"}, {&user, "auth-provider"}, {&cluster, "proxy-url"}}) {
    if (!at(entry->value, {key}).is_null()) {
      throw std::invalid_argument(fmt::format("{}: \"{}\" is not supported", entry->file, key));
    }
  }

  Config config{.endpoint = parse_server(text_at(cluster.value, {"server"})),
                .tls = {cluster.data_at("certificate-authority-data"), user.data_at("client-certificate-data"),
                        user.data_at("client-key-data"), text_at(cluster.value, {"tls-server-name"}),
                        document::is_true_at(cluster.value, {"insecure-skip-tls-verify"})},
                .token = text_at(user.value, {"token"}),
                .token_file = user.path_at("tokenFile", root),
                .certificate_file = user.path_at("client-certificate", root),
                .key_file = user.path_at("client-key", root)};
  if (const std::string file = cluster.path_at("certificate-authority", root); !file.empty()) {
    config.tls.authority = posix::read_input(file);
  }
  if (!at(user.value, {"exec"}).is_null()) config.exec = read_plugin(user, cluster, root);
  if (const std::string namespace_ = text_at(names, {"namespace"}); !namespace_.empty()) config.namespace_ = namespace_;
  return config;
}

Config find_config(const std::string& path, const std::string& context) {
  std::vector<std::string> paths;
  const std::string listed = environment("KUBECONFIG");
  if (!path.empty()) {
    paths.push_back(path);
  } else if (!listed.empty()) {
    for (const auto each : posix::split(listed, ":")) paths.emplace_back(each);
  } else {
    paths.push_back(environment("HOME") + "/.kube/config");
    if (!environment("KUBERNETES_SERVICE_HOST").empty() && ::access(paths[0].c_str(), R_OK) != 0) {
      return service_account_config();
    }
  }
  for (std::string& each : paths) each = std::filesystem::absolute(each);
  return load_kubeconfig(paths, context, posix::Root());
}

}  // namespace tare::k8s
