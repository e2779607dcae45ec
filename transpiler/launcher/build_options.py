"""Parse a program's build options, and reconcile them with a launch plan."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pyopencl as cl

from ..model.option_tokens import tokenize_options
from ..model.plan import Plan
from .driver import create_logic_error

RawBuildOptions = str | Sequence[str] | None

_OPENCL_2_0_FLAGS = ("-cl-uniform-work-group-size", "-cl-no-subgroup-ifp")


@dataclass
class BuildOptions:
    """Build options, grouped by kind."""

    defines: dict[str, str] = field(default_factory=dict)
    """`-DX` is {"X": "1"}, and `-DF(a)=a` is {"F(a)": "a"}."""
    undefines: list[str] = field(default_factory=list)
    include_dirs: list[str] = field(default_factory=list)
    std: str = ""
    """The value of `-cl-std`."""
    flags: list[str] = field(default_factory=list)
    """The remaining options, in their original order."""

    @staticmethod
    def parse(*option_lists: RawBuildOptions) -> "BuildOptions":
        """Parse `option_lists`, each a string or a list whose items may hold several tokens."""
        options = BuildOptions()
        tokens = (token for option_list in option_lists for token in _iterate_option_tokens(option_list))
        for token in tokens:
            if token.startswith("-cl-std="):
                options.std = token.removeprefix("-cl-std=")
            elif token[:2] not in ("-D", "-U", "-I"):
                options.flags.append(token)
            elif operand := token[2:] or next(tokens, ""):
                options._add_option(token[:2], operand)
            else:
                raise create_logic_error("clBuildProgram", "INVALID_BUILD_OPTIONS", f"{token} needs a value")
        return options

    def _add_option(self, flag: str, operand: str) -> None:
        """Record the option `flag` (`-D`, `-U` or `-I`) with `operand`. It overrides earlier options for the
        same macro.
        """
        if flag == "-I":
            self.include_dirs.append(operand)
            return
        head, equals, value = operand.partition("=")
        name = _get_macro_name(head)
        self.defines = {
            other_macro: text
            for other_macro, text in self.defines.items()
            if _get_macro_name(other_macro) != name
        }
        self.undefines = [other_macro for other_macro in self.undefines if other_macro != name]
        if flag == "-D":
            self.defines[head] = value if equals else "1"
        else:
            self.undefines.append(name)

    def build_preamble(self, plan: Plan) -> str:
        """Return the directives that apply these macros and the defaults of `plan` at the top of the source.

        The macros are not passed as options, because drivers differ on quoting and reject `-U`. Raises
        `pyopencl.LogicError` if they violate a macro constraint of `plan`.
        """
        overridden = {*map(_get_macro_name, self.defines), *self.undefines}
        defaults = {head: text for head, text in plan.defines if _get_macro_name(head) not in overridden}
        defines = defaults | self.defines
        _check_macro_constraints(plan, defines, self.flags)
        lines = [f"#undef {name}" for name in self.undefines]
        lines += [f"#define {head} {' '.join(text.splitlines())}" for head, text in defines.items()]
        # The empty line ends a definition whose last character is a backslash.
        return "".join(f"{line}\n\n" for line in lines) + "#line 1\n" if lines else ""

    def get_driver_options(self, plan: Plan, devices: Sequence[cl.Device]) -> list[str]:
        """Return the options, other than macros, with which `devices` must build the output of `plan`."""
        options = [*self.flags, *plan.build_options]
        # `-cl-std` names the language of the original. The output does not need a version that a device
        # lacks.
        may_pass_std = self.std and not any(option.startswith("-cl-std=") for option in plan.build_options)
        if may_pass_std and all(
            _supports_language_version(device, self.std.upper().removeprefix("CL")) for device in devices
        ):
            options.append(f"-cl-std={self.std}")
        if not any(option.upper().startswith(("-CL-STD=CL2", "-CL-STD=CL3")) for option in options):
            options = [option for option in options if option not in _OPENCL_2_0_FLAGS]
        for directory in self.include_dirs:
            options += ["-I", f'"{directory}"' if " " in directory else directory]
        return options


def _iterate_option_tokens(options: RawBuildOptions) -> Iterator[str]:
    items: Iterable[str | bytes] = [options] if isinstance(options, str) else options or ()
    for item in items:
        yield from tokenize_options(item.decode() if isinstance(item, bytes) else item)


def _supports_language_version(device: cl.Device, version: str) -> bool:
    """Return whether `device` compiles the OpenCL C `version`, such as "2.0"."""
    if device.version.split()[1] < "3.0":
        return version <= device.opencl_c_version.split()[2]
    packed_versions = [entry.version for entry in device.opencl_c_all_versions]
    return version in [f"{packed >> 22}.{packed >> 12 & 0x3FF}" for packed in packed_versions]


def _get_macro_name(head: str) -> str:
    """Return the macro head `head` without its parameter list."""
    return head.partition("(")[0]


def _check_macro_constraints(plan: Plan, defines: dict[str, str], flags: list[str]) -> None:
    """Raise `pyopencl.LogicError` if `defines` or `flags` violate a macro constraint of `plan`."""

    def remove_whitespace(text: str | None) -> str | None:
        return text and "".join(text.split())

    def describe_value(text: str | None) -> str:
        return "undefined" if text is None else f"as '{text}'"

    macros = {_get_macro_name(head): text for head, text in defines.items()}
    default_names = {_get_macro_name(head) for head, _ in plan.defines}
    for constraint in plan.macro_constraints:
        name = _get_macro_name(constraint.name)
        value = macros.get(name, None if name in default_names else constraint.value)
        if constraint.name in flags:
            violation = f"without {constraint.name}, and is not valid with it"
        elif remove_whitespace(value) != remove_whitespace(constraint.value):
            expected, actual = describe_value(constraint.value), describe_value(value)
            violation = f"with {name} {expected}, and is not valid with it {actual}"
        else:
            continue
        message = f"the source was translated {violation}; translate it again with these options"
        raise create_logic_error("clBuildProgram", "INVALID_BUILD_OPTIONS", message)
