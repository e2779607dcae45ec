"""The informational commands: `targets`, `devices`, `explain` and `cmake-dir`."""

import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import options

if TYPE_CHECKING:
    from ..targets.profile import Profile

_JSON_OPTION = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command("targets")
@click.argument("name", required=False)
@_JSON_OPTION
def list_targets(name: str | None, as_json: bool) -> None:
    """List the profiles and what each lacks.

    NAME is anything that --target takes, and is shown in full.
    """
    from ..targets import load_profiles, profile
    from ..targets.target import format_version
    from . import terminal

    profiles = (
        load_profiles(name)
        if name
        else [profile.load_builtin_profile(profile_name) for profile_name in profile.list_builtin_names()]
    )
    if as_json:
        terminal.print_json(
            {"format": 1, "targets": [target_profile.to_json() for target_profile in profiles]}
        )
    elif name:
        for target_profile in profiles:
            _print_profile(target_profile)
    else:
        rows = (
            (
                target_profile.name,
                format_version(target_profile.language),
                _format_missing_features(target_profile),
            )
            for target_profile in profiles
        )
        terminal.print_table(("target", "OpenCL C", "lacks"), rows)


@click.command("devices")
@click.option(
    "--save", type=options.OUTPUT_FILE, help="Write a device's profile, for use as --target elsewhere."
)
@click.option("--device", metavar="SELECTOR", help="Which one to save: an index, part of a name, gpu or cpu.")
@options.force_option
@_JSON_OPTION
def list_devices(save: Path | None, device: str | None, force: bool, as_json: bool) -> None:
    """List this machine's devices, or save one as a profile."""
    from ..project.output import destinations
    from ..targets import discovery
    from . import terminal

    device_list = discovery.enumerate_devices(refresh=True)
    for problem in device_list.errors:
        click.echo(f"clport: warning: {problem}", err=True)
    selected = discovery.select_device(device)
    if save:
        destinations.save_user_file(save, selected.build_profile().to_toml().encode(), force=force)
        click.echo(f"Saved {selected.label} as {save}.", err=as_json)
    if as_json:
        documents = [
            listed_device.to_json() | {"default": listed_device == selected}
            for listed_device in device_list.devices
        ]
        terminal.print_json({"format": 1, "devices": documents})
    elif not save:
        rows = (
            (
                f"{index}{'*' * (listed_device == selected)}",
                listed_device.label,
                listed_device.info.kind,
                listed_device.info.driver_version,
                _format_missing_features(listed_device.build_profile()),
            )
            for index, listed_device in enumerate(device_list.devices)
        )
        terminal.print_table(("index", "device", "kind", "driver", "lacks"), rows)
        click.echo("\n* is the default.")


@click.command("explain")
@click.argument("code", required=False)
def explain_diagnostic(code: str | None) -> None:
    """Say what a diagnostic means, with an example.

    Without CODE, list them all.
    """
    from ..diagnostics import catalog
    from ..support.serialization import suggest_alternatives
    from . import terminal

    entries = catalog.load_entries()
    if code is None:
        terminal.print_table(
            ("code", "severity", "meaning"), ((e.code, e.severity, e.summary) for e in entries.values())
        )
        return
    # The code may be pasted as it was printed, in `error[...]`.
    entry = entries.get(code.rpartition("[")[2].rstrip("]:").lower())
    if entry is None:
        raise click.UsageError(f"there is no diagnostic {code!r}; {suggest_alternatives(code, entries)}")
    click.echo(f"{entry.severity}[{entry.code}]: {entry.summary}\n\n{entry.explanation}")
    if entry.example:
        click.echo(f"\nFor example, with {' '.join(entry.check_options)}:\n")
        click.echo(textwrap.indent(entry.example, "    "))


@click.command("cmake-dir")
def print_cmake_directory() -> None:
    """Print the directory of the CMake package."""
    from ..plugins import get_cmake_directory

    click.echo(get_cmake_directory())


def _format_missing_features(profile: "Profile") -> str:
    return ", ".join(profile.list_missing_features()) or "nothing"


def _print_profile(profile: "Profile") -> None:
    """Print the features, limits and quirks of `profile` as tables."""
    from ..targets import DESCRIPTIONS, Feature
    from ..targets.limits import LIMIT_DESCRIPTIONS
    from ..targets.target import format_version
    from . import terminal

    def format_availability(feature: Feature) -> terminal.Cell:
        if feature in profile.standards:
            return f"with -cl-std={profile.standards[feature]}", "yellow"
        return ("yes", "green") if feature in profile.features else ("no", "red")

    click.echo(
        f"{profile.name}: {profile.description}\nOutputs are OpenCL C {format_version(profile.language)}.\n"
    )
    terminal.print_table(
        ("feature", "has", ""),
        ((feature, format_availability(feature), DESCRIPTIONS[feature]) for feature in Feature),
    )
    if profile.limits:
        click.echo()
        limits = (
            (limit, f"{profile.limits[limit]:,}", LIMIT_DESCRIPTIONS[limit])
            for limit in LIMIT_DESCRIPTIONS
            if limit in profile.limits
        )
        terminal.print_table(("limit", "value", ""), limits)
    if profile.quirks:
        click.echo()
        terminal.print_table(
            ("quirk", ""), ((quirk, DESCRIPTIONS[quirk]) for quirk in sorted(profile.quirks))
        )
    click.echo(f"\nSource: {profile.source}")
