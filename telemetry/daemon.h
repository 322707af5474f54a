#pragma once

#include <CLI/CLI.hpp>
#include <csignal>
#include <functional>
#include <stop_token>
#include <thread>

#include "telemetry/log.h"

namespace tare::telemetry {

/// The main function of a daemon: adds the flags that both have to `app`, parses, and calls `serve`, which returns
/// once its token is stopped. SIGTERM and SIGINT only stop that token, so they never cut a write short.
inline int run_daemon(CLI::App& app, int argc, char** argv, const std::function<void(const std::stop_token&)>& serve) {
  std::string level = "info";
  std::string format = "text";
  const std::map<std::string, Level> levels{
      {"debug", Level::Debug}, {"info", Level::Info}, {"warning", Level::Warn}, {"error", Level::Error}};
  app.set_version_flag("--version", app.get_name() + " " TARE_VERSION);
  app.add_option("--log-level", level, "Default info")->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  app.add_option("--log-format", format, "Default text")->check(CLI::IsMember({"text", "json"}));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  set_up_logging(levels.at(level), format == "json" ? LogFormat::Json : LogFormat::Text);

  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  std::stop_source stop;
  std::thread listener([&] {
    int received = 0;
    sigwait(&signals, &received);
    stop.request_stop();
  });
  int status = 0;
  try {
    log_info(app.get_name() + " " TARE_VERSION " starting");
    serve(stop.get_token());
  } catch (const std::exception& error) {
    log(Level::Error, error.what());
    status = dynamic_cast<const std::invalid_argument*>(&error) != nullptr ? 2 : 1;
  }
  pthread_kill(listener.native_handle(), SIGINT);
  listener.join();
  return status;
}

}  // namespace tare::telemetry
