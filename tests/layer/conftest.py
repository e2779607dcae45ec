"""Fixtures that compile and run the C programs in `programs/`."""

import re
from functools import cache

import pytest

from ..support import hosts
from ..support.command import write_files
from .layers import FLAGS, PROGRAMS

POSITION = "#define POSITION (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0)\n"
SANITIZER_ENVIRONMENT = {
    # Drivers leak, and are not instrumented. Leaks of ours are found by their frames.
    "ASAN_OPTIONS": "malloc_context_size=2:protect_shadow_gap=0",
    "LSAN_OPTIONS": "exitcode=0",
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:halt_on_error=1",
    "POCL_DEVICES": "pthread pthread",
}


@pytest.fixture(scope="module")
def compile_program(tmp_path_factory):
    directory = tmp_path_factory.mktemp("programs")

    @cache
    def compile_(name, build):
        options = ("-std=c11", "-pthread", *FLAGS[build].split())
        return hosts.build_program(directory / f"{name}-{build}", *options, PROGRAMS / f"{name}.c")

    return compile_


@pytest.fixture
def run(compile_program, tmp_path):
    write_files(tmp_path, {"include/position.h": POSITION})

    def run_(name, variables, build="plain", *arguments):
        # ThreadSanitizer cannot cope with the address randomization of newer kernels.
        start = ("setarch", "--addr-no-randomize") if build != "plain" else ()
        log = hosts.run_command(
            *start,
            compile_program(name, build),
            *arguments,
            environment=SANITIZER_ENVIRONMENT | variables,
            cwd=tmp_path,
        )
        assert "all hold" in log
        assert not re.search(r"#1 .* in clport_", log), log
        return log

    return run_
