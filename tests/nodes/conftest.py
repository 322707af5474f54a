"""The lab, set up as other nodes are. Each file has a lab of its own, and its tests run in order."""

from e2e.conftest import bystander, lab, unharmed  # noqa: F401
