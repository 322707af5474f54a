#pragma once

#include "audit/inventory.h"
#include "document/stream.h"

/// The output of `kubectl get nodes,pods -A -o json`, which may hold NodeReports too.
namespace tare::audit {

/// All that Inventory reads of an object.
[[nodiscard]] const document::Projection& dump_fields();

/// Passes over Nodes that `selector` does not match, and over an object of another kind, which it returns. No API
/// server has checked a file, so this throws std::invalid_argument on what Inventory would take for absent.
[[nodiscard]] std::string add_from_dump(const Json& object, const k8s::Selector& selector, Inventory& inventory);

}  // namespace tare::audit
