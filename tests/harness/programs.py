"""What an ELF file of any architecture says of itself."""

import re

from .tools import run

DEFENCES = {
    "position independence": r"\(FLAGS_1\).* PIE",
    "read-only relocations": r"GNU_RELRO",
    "immediate binding": r"\(FLAGS_1\).* NOW",
    "a stack that cannot be executed": r"GNU_STACK.* RW +0x",
    "stack protection": r"__stack_chk_fail",
    "fortified calls": r"__\w+_chk\b",
}


def weaknesses(program):
    """The defences that a program lacks. A static one must not be stripped."""
    described = run("readelf", "--wide", "--program-headers", "--dynamic", "--syms", program).stdout
    return [name for name, sign in DEFENCES.items() if not re.search(sign, described)]
