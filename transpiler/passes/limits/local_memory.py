"""Rejects a kernel that uses more local memory than the target has."""

import math

from ...model.options import Options
from ...rewrite.edits import Edits
from ...rewrite.macro_dependencies import find_macro_dependencies
from ...semantics.analysis import Analysis
from ...semantics.symbols import Function, Variable
from ...semantics.types import Pointer, Space
from ...targets.limits import Limit


def reject_local_memory(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Report each kernel whose local variables and scratch memory exceed the limit of `options.target`.

    Local arguments from the host are not counted, as their sizes are known only at the launch.

    Before, with -t apple-m1:
        kernel void k(global int *x) { local int tile[9000]; tile[*x] = 1; }
    After:
        error[local-too-large]: 'k' takes 36,000 bytes of local memory, and apple-m1 allows 32,768
    """
    # Compilers drop a variable that nothing uses, and may order the others so that no padding arises.
    used_variables = [
        variable for variable in analysis.variables if variable.space is Space.LOCAL and variable.uses
    ]
    for kernel in analysis.kernels:
        assert kernel.definition
        reachable_functions = set(analysis.find_reachable_functions([kernel])) if used_variables else ()
        kernel_variables = [
            variable for variable in used_variables if variable.function in reachable_functions
        ]
        declared_size, scratch_size = (
            sum(variable.type.size for variable in kernel_variables),
            _get_scratch_size(kernel),
        )
        if options.target.exceeds_limit(Limit.LOCAL_MEMORY, declared_size + scratch_size):
            scratch_note = (
                f", {scratch_size:,} of them for emulated work-group or sub-group functions"
                if scratch_size
                else ""
            )
            message = (
                f"'{kernel.name}' takes {declared_size + scratch_size:,} bytes of local memory"
                f"{scratch_note}, and {options.target.describe_limit(Limit.LOCAL_MEMORY)}"
            )
            name_index = kernel.definition.declarator.name_index
            if options.is_captured and (
                option_names := _find_size_options(analysis, kernel_variables, options)
            ):
                hint = f"the host chose {', '.join(option_names)} for another device; capture again with -t"
                edits.report_warning(name_index, "captured-size", message, hint)
            else:
                hint = "use smaller tiles, or keep some of the data in global memory"
                edits.report_error(name_index, "local-too-large", message, hint)


def _find_size_options(analysis: Analysis, variables: list[Variable], options: Options) -> list[str]:
    """Return the sorted names of the `-D` options that the declarators of `variables` depend on."""
    names = find_macro_dependencies(
        analysis, (variable.declarator for variable in variables if variable.declarator)
    )
    return sorted(names & options.defines.keys())


def _get_scratch_size(kernel: Function) -> int:
    """Return the bytes of local memory that the implicit scratch arguments of `kernel` need for one
    work-group.

    Without a declared work-group size this counts one work-item, as the launcher then selects a size that
    fits.
    """
    implicit_types = (
        parameter.type for parameter in kernel.parameters if parameter.name.startswith("clport_")
    )
    size_per_work_item = sum(
        type_.target.size
        for type_ in implicit_types
        if isinstance(type_, Pointer) and type_.space is Space.LOCAL
    )
    return size_per_work_item * math.prod(kernel.group_size or ())
