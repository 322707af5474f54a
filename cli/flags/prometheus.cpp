#include "cli/flags/shared.h"

namespace tare::cli {

void add_prometheus(CLI::App& app, Options& o) {
  PrometheusOptions& own = o.prometheus;
  add_text(app, "--prometheus", own.url, "auto|URL",
           "Read the daemons' use there; auto finds the Service, and asks through the API server");
  app.add_option("--prometheus-selector", own.selectors, "Only series with these labels, such as 'cluster=\"prod\"'")
      ->type_name("MATCHERS")
      ->allow_extra_args(false);
  add_text(app, "--prometheus-window", own.window, "DURATION", "How far back to look (default 7d)");
  app.add_option("--prometheus-header", own.headers, "A header for it, or a file of them; repeatable")
      ->type_name("'NAME: VALUE'|@FILE")
      ->allow_extra_args(false);
  add_text(app, "--prometheus-token-file", own.token_file, "FILE", "A bearer token for it");
  add_text(app, "--prometheus-user", own.user, "NAME", "A user, for basic authentication");
  add_text(app, "--prometheus-password-file", own.password_file, "FILE", "That user's password");
  add_text(app, "--prometheus-ca", own.ca_file, "FILE", "The authority of its certificate");
  for (const char* flag : {"selector", "window", "header", "token-file", "user", "password-file", "ca"}) {
    app.get_option(std::string("--prometheus-") + flag)->needs("--prometheus");
  }
  app.get_option("--prometheus-user")->needs("--prometheus-password-file")->excludes("--prometheus-token-file");
  app.get_option("--prometheus-password-file")->needs("--prometheus-user");
}

}  // namespace tare::cli
