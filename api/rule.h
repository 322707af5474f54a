#pragma once

#include "document/field.h"
#include "reservation/rule.h"

namespace tare::api {

/// The kube side of a `split`.
[[nodiscard]] reservation::Percent read_split(const document::Field& field);

/// `kube_share` holds unless the rule has a split of its own.
[[nodiscard]] reservation::Rule read_rule(const document::Field& field, Resource resource,
                                          reservation::Percent kube_share);

/// One spelling for each rule, which read_rule reads back. Revisions are hashes of it, so it must never change.
/// `min` and `max` alone, in a rule that has nothing else.
[[nodiscard]] reservation::Rule read_bounds(const document::Field& field, Resource resource);
[[nodiscard]] Json write_rule(const reservation::Rule& rule, Resource resource);

}  // namespace tare::api
