#pragma once

#include "audit/inventory.h"
#include "document/stream.h"

/// The output of `kubectl get nodes,pods -A -o json`, which may hold NodeReports too.
namespace tare::audit {

/// All that Inventory reads of an object.
[[nodiscard]] const document::Projection& dump_fields();

/// Passes over other kinds, and Nodes that `selector` does not match. No API server has checked a file, so this
/// throws std::invalid_argument on what Inventory would take for absent.
void add_from_dump(const Json& object, const k8s::Selector& selector, Inventory& inventory);

}  // namespace tare::audit
