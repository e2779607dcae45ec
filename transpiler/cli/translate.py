"""The commands that write or run an output directory: `translate`, `verify` and `tune`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options

if TYPE_CHECKING:
    from ..project.build.pipeline import BuildRequest


@click.command()
@options.translation_options
def translate(**parameters: Any) -> None:
    """Lower files or directories, write glue, and verify.

    With several targets, the output runs on all of them. With none, it is for this machine's device.
    """
    sys.exit(_run_build(_make_request(parameters), parameters))


@click.command()
@click.argument("out", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option(
    "--host",
    multiple=True,
    type=click.Choice(["c", "cpp", "python"]),
    help="Launch through this generated glue. Repeatable.",
)
@options.verification_options
@options.reporting_options
def verify(out: Path, files: tuple[str, ...], host: tuple[str, ...], **parameters: Any) -> None:
    """Run the files that are in OUT now, on this machine's device.

    Their results are compared with those that `translate` recorded, so no reference driver is needed.
    Each FILE is an output's path inside OUT; with none, all run.
    """
    from ..project.build.replay import replay_outputs
    from ..project.output import destinations
    from . import summary, terminal

    terminal.configure_process()
    destinations.check_report_paths(options.get_report_paths(parameters), (), force=parameters["force"])
    with terminal.show_progress_bar(quiet=parameters["quiet"]) as progress:
        report = replay_outputs(out, files, options.get_run_overrides(parameters), host, progress)
    sys.exit(summary.print_report(report, parameters))


@click.command()
@options.translation_options
def tune(**parameters: Any) -> None:
    """Translate with the lowerings that are fastest on this device.

    The choices are kept in the settings, so that later builds repeat them.
    """
    from ..diagnostics import Diagnostic
    from ..project.build import tuning
    from . import terminal

    terminal.configure_process()
    request = _make_request(parameters)
    has_diagnostics = False
    with terminal.show_progress_bar(quiet=parameters["quiet"]) as progress:
        for finding in tuning.tune_sources(request, progress):
            has_diagnostics |= isinstance(finding, Diagnostic)
            if isinstance(finding, Diagnostic) or not parameters["quiet"]:
                print(finding, file=sys.stderr)  # Rich redirects sys.stderr above the progress bar.
    sys.exit(_run_build(request, parameters) or int(has_diagnostics))


def _make_request(parameters: dict[str, Any]) -> "BuildRequest":
    """Return the build request that the command's `parameters` describe."""
    from ..project.build.pipeline import BuildRequest

    return BuildRequest(
        sources=parameters["sources"],
        output_directory=parameters["out"],
        file_options=options.parse_file_options(parameters),
        run_overrides=options.get_run_overrides(parameters),
        report_paths=options.get_report_paths(parameters),
        force=parameters["force"],
        includes_texts=bool(parameters["diff"] or parameters["html"]),
    )


def _run_build(request: "BuildRequest", parameters: dict[str, Any]) -> int:
    """Run `request`, print its report, and return the exit status."""
    from ..project.build.pipeline import build_project
    from . import summary, terminal

    terminal.configure_process()
    with terminal.show_progress_bar(quiet=parameters["quiet"]) as progress:
        report = build_project(request, progress)
    return summary.print_report(report, parameters)
