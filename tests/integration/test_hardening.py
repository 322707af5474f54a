"""The programs run as root, so they are built with the usual defences against memory errors."""

import json
import re

import pytest

from harness.programs import weaknesses
from harness.tools import BIN, run


@pytest.mark.parametrize("program", ["tare", "tare-agent", "tare-reporter"])
def test_every_program_is_hardened(program):
    assert weaknesses(BIN / program) == []


def test_the_check_sees_a_program_that_is_not(tmp_path):
    flags = ["-no-pie", "-fno-stack-protector", "-Wl,-z,norelro,-z,lazy,-z,execstack"]
    run("g++", "-x", "c++", "-", "-o", tmp_path / "weak", *flags, input="int main() {}")
    assert len(weaknesses(tmp_path / "weak")) == 6


def test_the_command_needs_no_library():
    assert not re.search("INTERP|NEEDED", run("readelf", "-ld", BIN / "tare").stdout)


def test_our_own_code_is_compiled_with_the_defences():
    """A static program holds the C library's guards whether or not our code calls them."""
    for each in json.loads((BIN.parent / "compile_commands.json").read_text()):
        assert {"-fstack-protector-strong", "-D_FORTIFY_SOURCE=2", "-Os"} <= set(each["command"].split()), each["file"]
    called = run(
        "nm", "--undefined-only", BIN.parent / "posix/libtare_posix.a", BIN.parent / "cli/libtare_cli.a"
    ).stdout
    assert "__stack_chk_fail" in called and re.search(r"__\w+_chk$", called, re.MULTILINE)
