"""Under random runs, edits, failed writes and kills, no user file is lost and the next run recovers."""

import contextlib
import errno
import shutil
import tempfile
from itertools import count
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from clport.project.build.pipeline import BuildRequest, build_project
from clport.project.errors import UsageError
from clport.project.output import directory
from clport.project.settings.file_options import FileOptions

from ..support.command import INVALID_KERNEL, read_directory, write_files

SOURCES = ("a.cl", "sub/b.cl")
OUTPUTS = ("a.cl", "a_cl.py", "v.h", "sub/b.cl", "sub/b_cl.py", "notes.txt")
TEXTS = (
    "kernel void one(global int *x) { *x = 1; }\n",
    '#include "v.h"\nkernel void two(global int *x) { *x = VALUE; }\n',
    "kernel void three(global int *x) { *x = 3; }\n\x1a",
    INVALID_KERNEL,
)


class OutputDirectoryMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = contextlib.ExitStack()
        self.stack.enter_context(contextlib.chdir(self.stack.enter_context(tempfile.TemporaryDirectory())))
        self.user_files, self.edit_counter = {}, count()

    @initialize(is_output_inside_sources=st.booleans(), is_built=st.booleans())
    def create_project(self, is_output_inside_sources, is_built):
        self.output_directory = Path("src/out" if is_output_inside_sources else "out")
        write_files(Path("src"), {"a.cl": TEXTS[1], "sub/b.cl": TEXTS[0], "v.h": "#define VALUE 0\n"})
        if is_built:
            self.run_build()

    def run_build(self, output_directory=None):
        """Build the sources, and return the report, or None after an expected usage error."""
        request = BuildRequest(
            [Path("src")],
            output_directory or self.output_directory,
            FileOptions(("cl1.2",), hosts=("python",)),
            {"verify": False, "jobs": 1},
        )
        try:
            return build_project(request, lambda *_: None)
        except UsageError as error:
            assert "no output was changed" in str(error) or any(
                name in str(error) for name in self.user_files
            )
            return None

    @rule(name=st.sampled_from(SOURCES), text=st.sampled_from(TEXTS))
    def edit_source(self, name, text):
        write_files(Path("src"), {name: text})

    @rule(value=st.integers(0, 2))
    def edit_header(self, value):
        write_files(Path("src"), {"v.h": f"#define VALUE {value}\n"})

    @rule()
    def delete_source(self):
        Path("src/sub/b.cl").unlink(missing_ok=True)

    @rule(name=st.sampled_from(OUTPUTS))
    def write_user_file(self, name):
        self.user_files[name] = f"// mine {next(self.edit_counter)}\n".encode()
        write_files(self.output_directory, {name: self.user_files[name]})

    @rule(name=st.sampled_from(OUTPUTS))
    def delete_output(self, name):
        self.user_files.pop(name, None)
        (self.output_directory / name).unlink(missing_ok=True)

    @rule()
    def translate_sources(self):
        self.run_build()

    @rule(successful_write_count=st.integers(0, 5), is_permanent=st.booleans())
    def translate_with_full_disk(self, successful_write_count, is_permanent):
        writes, original_write = count(), directory.write_replacement

        def write_or_fail(path, temporary, content, **options):
            number = next(writes)
            original_write(
                path,
                temporary,
                content[: len(content) // 2] if number == successful_write_count else content,
                **options,
            )
            if number == successful_write_count or (is_permanent and number > successful_write_count):
                raise OSError(errno.ENOSPC, "No space left on device")

        before = read_directory(self.output_directory)
        with mock.patch.object(directory, "write_replacement", write_or_fail):
            report = self.run_build()
        after = read_directory(self.output_directory)
        for name in SOURCES:
            if not report or any(file.name == name and file.status == "error" for file in report.files):
                pair = (name, name.replace(".cl", "_cl.py"))
                assert [after.get(output_name) for output_name in pair] == [
                    before.get(output_name) for output_name in pair
                ]

    @rule(kill_step=st.integers(0, 12))
    def translate_with_kill(self, kill_step):
        """Simulate a kill by restoring a snapshot of the directory, taken before file operation
        `kill_step`.
        """
        steps = count()

        def wrap_with_snapshot(function):
            def run_step(path, *arguments, **keywords):
                if path.is_relative_to(self.output_directory) and next(steps) == kill_step:
                    shutil.copytree(self.output_directory, ".left")
                return function(path, *arguments, **keywords)

            return run_step

        with (
            mock.patch.object(
                directory, "write_replacement", wrap_with_snapshot(directory.write_replacement)
            ),
            mock.patch.object(Path, "replace", wrap_with_snapshot(Path.replace)),
            mock.patch.object(Path, "unlink", wrap_with_snapshot(Path.unlink)),
        ):
            self.run_build()
        if Path(".left").exists():
            shutil.rmtree(self.output_directory)
            Path(".left").rename(self.output_directory)

    @invariant()
    def check_user_files_unchanged(self):
        assert {
            name: (self.output_directory / name).read_bytes() for name in self.user_files
        } == self.user_files

    def teardown(self):
        """Check that, once the user's files are deleted, one run gives the same result as in a new
        directory.
        """
        with self.stack:
            for name in list(self.user_files):
                self.delete_output(name)
            write_files(Path("src"), {"a.cl": TEXTS[2], "sub/b.cl": TEXTS[0]})
            if hasattr(self, "output_directory"):
                assert self.run_build().succeeded
                assert self.run_build(self.output_directory.with_name("new")).succeeded
                assert read_directory(self.output_directory) == read_directory(
                    self.output_directory.with_name("new")
                )


def test_no_byte_is_lost_and_the_next_run_recovers():
    run_state_machine_as_test(
        OutputDirectoryMachine, settings=settings(max_examples=40, stateful_step_count=14)
    )
