#pragma once

#include "cli/options.h"

/// Each prints its result to standard output and the rest to standard error. Bad input throws std::invalid_argument.
namespace tare::cli {

Exit run_plan(const Options& options);
Exit run_compare(const Options& options);
Exit run_export(const Options& options);
Exit run_policies(const Options& options);
Exit run_status(const Options& options);
Exit run_apply(const Options& options);
Exit run_rollback(const Options& options);
Exit run_check(const Options& options);
Exit run_uncordon(const Options& options);
Exit run_size(const Options& options);
Exit run_audit(const Options& options);
Exit run_recommend(const Options& options);
Exit run_top(const Options& options);
Exit run_approve(const Options& options);
Exit run_rollout(const Options& options);

/// Parses the command line, runs the command, and turns what it throws into a message and a status.
Exit run(int argc, const char* const* argv);

}  // namespace tare::cli
