"""A pytest plugin that runs the daemons built with ThreadSanitizer. One that finds a race exits with 66."""

from . import process
from .tools import ROOT

process.BIN = ROOT / "build/threads/bin"
