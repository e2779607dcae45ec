"""A hatch build hook that puts Python glue into a package."""

import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.plugin import hookimpl

from ..project.output import directory
from ..support.serialization import DocumentError, Table

_OWN_KEYS = ("sources", "output", "targets", "options", "verify")
_HATCH_KEYS = (
    "dependencies",
    "enable-by-default",
    "require-runtime-dependencies",
    "require-runtime-features",
)


class BuildHook(BuildHookInterface):  # type: ignore[type-arg]
    PLUGIN_NAME = "clport"

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Translate the kernels into the source tree, so that editable installs find the glue too."""
        try:
            output, arguments = self._get_output_directory(), self._build_arguments()
        except DocumentError as error:
            self.app.abort(str(error))
            return
        command = [sys.executable, "-P", "-m", "clport", "translate", f"-o{output}", *arguments]
        if subprocess.run(command, cwd=self.root, check=False).returncode:
            self.app.abort("clport could not translate the kernels; see its messages above")
        # Artifacts are packaged even if version control ignores them. They are given as patterns.
        build_data["artifacts"].append("/" + re.sub(r"[\\*?\[\] ]", r"\\\g<0>", output.as_posix()) + "/")

    def clean(self, versions: list[str]) -> None:
        """Remove the files that clport wrote, except those that were edited since."""
        directory.clean_output_directory(Path(self.root, self._get_output_directory()))

    def _read_config(self) -> Table:
        """Return the hook's table in pyproject.toml. Raise DocumentError for an unknown key."""
        table = Table(self.config, "pyproject.toml, in the build hook clport")
        table.check_keys((*_OWN_KEYS, *_HATCH_KEYS))
        return table

    def _get_output_directory(self) -> Path:
        """Return the `output` directory, relative to the project root. It must be inside the project."""
        root = Path(self.root).resolve()
        output = (root / self._read_config().get("output", str)).resolve()
        if root not in output.parents:
            self._read_config().fail("output must be a directory inside the project")
        return output.relative_to(root)

    def _build_arguments(self) -> list[str]:
        """Return the arguments of `clport translate` for the hook's configuration, except `-o`."""
        table = self._read_config()
        for key in ("sources", "targets"):
            if not table.get_strings(key):
                table.fail(f"{key} must name at least one {key.removesuffix('s')}")
        return [
            "--host=python",
            *(() if table.get("verify", bool, False) else ("--no-verify", "-q")),
            *(f"--target={target}" for target in table.get_strings("targets")),
            *table.get_strings("options"),
            "--",
            *table.get_strings("sources"),
        ]


@hookimpl
def hatch_register_build_hook() -> type[BuildHook]:
    return BuildHook
