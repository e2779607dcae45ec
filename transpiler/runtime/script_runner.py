"""Run a script or a module as `python` would, with the runtime installed."""

import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

from ..model.options import Fp64Mode, ImageWrites
from .installation import install


def run_python_program(
    program: str,
    arguments: Sequence[str],
    *,
    as_module: bool,
    target: Sequence[str] = (),
    without: Sequence[str] = (),
    image_writes: ImageWrites = "auto",
    fp64: Fp64Mode = "exact",
) -> int:
    """Run the script or module `program` with `arguments`, and return the exit status. SystemExit
    propagates.
    """
    install(target, without, image_writes, fp64)
    if not sys.flags.safe_path:
        sys.path[0] = str(Path.cwd() if as_module else Path(program).resolve().parent)
    sys.argv = [program, *arguments]
    try:
        if as_module:
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(program, run_name="__main__")
    except Exception as error:
        frames = _skip_runner_frames(error.__traceback__)
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return 1
    return 0


def _skip_runner_frames(frames: TracebackType | None) -> TracebackType | None:
    """Return the traceback `frames` from the first frame of the user's program."""
    while frames and frames.tb_frame.f_globals.get("__name__") in (__name__, "runpy"):
        frames = frames.tb_next
    return frames
