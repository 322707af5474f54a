#include <malloc.h>

#include "agent/agent.h"
#include "telemetry/daemon.h"

int main(int argc, char** argv) try {
  mallopt(M_ARENA_MAX, 1);  // an arena for each idle thread would only waste memory
  tare::agent::Options o;
  CLI::App app("Tare's node agent: reports capacity, measures memory, and changes the kubelet under a grant.",
               "tare-agent");
  app.add_option("--node-name", o.node_name, "This node's name")->envname("NODE_NAME")->required();
  app.add_option("--kubeconfig", o.kubeconfig, "Default: KUBECONFIG, ~/.kube/config, then the pod's service account");
  app.add_option("--listen", o.listen, "HOST:PORT for /metrics, /healthz and /readyz")->capture_default_str();
  app.add_option("--host-root", o.host_root, "Where the node's file system is mounted")->capture_default_str();
  app.add_option("--kubelet-config", o.kubelet_config, "The kubelet's main file, as the node sees it");
  app.add_option("--kubelet-config-dir", o.kubelet_config_dir, "The kubelet's drop-in folder, as the node sees it");
  app.add_option("--sample-interval", o.sample_interval, "Time between samples")->capture_default_str();
  app.add_option("--window", o.window, "How much history a trend is taken over")->capture_default_str();
  app.add_option("--check-interval", o.check_interval, "Time between looks at the kubelet's files")
      ->capture_default_str();
  app.add_option("--timeout", o.timeout, "Roll back a change that is not verified by then")->capture_default_str();
  app.add_option("--settle", o.settle, "How long a new kubelet must stay up")->capture_default_str();
  app.add_flag("--observe-only", o.observe_only, "Never change the node");
  app.footer("Example:\n  tare-agent --node-name node-1 --host-root /host --sample-interval 5s --window 10m");
  return tare::telemetry::run_daemon(app, argc, argv,
                                     [&](const std::stop_token& stop) { tare::agent::serve(o, stop); });
} catch (const std::exception& error) {
  tare::telemetry::log(tare::telemetry::Level::Error, error.what());
  return 1;
}
