"""Replaces spellings that only newer or more lenient compilers know."""

from ...diagnostics import Severity
from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Constant
from ...syntax import tree
from ...syntax.standard_macros import COMPILER_LIMITS
from .common import has_strict_compiler, report_repair

_RGBA_TO_XYZW = str.maketrans("rgba", "xyzw")
_NON_TYPE_SPECIFIERS = {tree.Qualifier, tree.Attribute}
_RELATIONAL_OPERATORS = ("<", ">", "<=", ">=")


def repair_spellings(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Rewrite the swizzles, limit macros, keywords and statements that the target's compiler may reject.

    Before, with -t cl1.2:
        float3 f(float4 colour) { return colour.rgb; }
    After:
        float3 f(float4 colour) { return colour.xyz; }
    """
    if has_strict_compiler(options.target) and options.target.version < 300:
        _replace_rgba_swizzles(analysis, edits)
    if has_strict_compiler(options.target):
        _replace_compiler_limit_macros(analysis, edits)
        _add_implicit_int(analysis, edits)
        _parenthesize_chained_comparisons(analysis, edits)
    _replace_gnu_keywords(analysis, edits)
    _separate_labels_from_declarations(analysis, edits)


def _add_implicit_int(analysis: Analysis, edits: Edits) -> None:
    """Add `int` to each declaration that has no type specifier."""
    for specifiers in analysis.get_nodes(tree.Specifiers):
        parts = specifiers.parts
        if type(parts[-1]) in _NON_TYPE_SPECIFIERS and _NON_TYPE_SPECIFIERS.issuperset(map(type, parts)):
            report_repair(
                edits,
                "lenient-spelling",
                specifiers,
                "with no type, only some compilers assume int",
                "write the type",
            )
            edits.insert_after(specifiers, " int")


def _parenthesize_chained_comparisons(analysis: Analysis, edits: Edits) -> None:
    for node in analysis.get_nodes(tree.Binary):
        if (
            node.operator in _RELATIONAL_OPERATORS
            and type(node.left) is tree.Binary
            and node.left.operator in _RELATIONAL_OPERATORS
        ):
            message = "this compares the result of a comparison, which newer compilers reject"
            hint = "for a range, join two comparisons with &&"
            report_repair(edits, "chained-comparison", node.left.last + 1, message, hint, Severity.WARNING)
            edits.wrap(node.left, "(", ")")


def _separate_labels_from_declarations(analysis: Analysis, edits: Edits) -> None:
    """Insert an empty statement between each label and a declaration that follows it."""
    labels: list[tree.Case | tree.Labeled] = [
        *analysis.get_nodes(tree.Case),
        *analysis.get_nodes(tree.Labeled),
    ]
    for label in labels:
        if isinstance(label.body, tree.Declaration) and isinstance(
            _find_enclosing_statement(analysis, label), tree.Block
        ):
            message = "in C99 a label cannot stand before a declaration"
            report_repair(edits, "lenient-spelling", label.body, message, "put a semicolon after the label")
            edits.insert_after(label.body.first - 1, ";")


def _replace_rgba_swizzles(analysis: Analysis, edits: Edits) -> None:
    for member in analysis.get_nodes(tree.Member):
        if member.name[0] not in "rgba":
            continue
        base_type = analysis.get_value_type(member.base)
        if isinstance(base_type.target if isinstance(base_type, types.Pointer) else base_type, types.Vector):
            xyzw_name = member.name.translate(_RGBA_TO_XYZW)
            report_repair(
                edits,
                "newer-spelling",
                member.last,
                f".{member.name} needs OpenCL C 3.0",
                f"write .{xyzw_name}",
            )
            edits.replace(member.last, xyzw_name)


def _replace_compiler_limit_macros(analysis: Analysis, edits: Edits) -> None:
    """Replace macros such as `__FLT_MAX__` with their standard names."""
    for node in analysis.find_nodes_starting_with(tree.Name, COMPILER_LIMITS):
        standard_name = COMPILER_LIMITS[node.name]
        if isinstance(analysis.symbols[node], Constant):
            message = f"only some compilers define {node.name}"
            report_repair(edits, "lenient-spelling", node, message, f"write {standard_name}")
            edits.replace(node.first, standard_name)


def _replace_gnu_keywords(analysis: Analysis, edits: Edits) -> None:
    """Replace `typeof` and `asm` with `__typeof__` and `__asm__`."""
    for node in (*analysis.get_nodes(tree.TypeOf), *analysis.get_nodes(tree.Assembly)):
        keyword = analysis.unit.tokens[node.first].text
        if not keyword.startswith("_"):
            message = f"'{keyword}' is a keyword only for some compilers"
            report_repair(edits, "lenient-spelling", node, message, f"write __{keyword}__")
            edits.replace(node.first, f"__{keyword}__")


def _find_enclosing_statement(analysis: Analysis, label: tree.Node) -> tree.Node:
    """Return the nearest ancestor of `label` that is not a label itself."""
    return next(
        node for node in analysis.iter_ancestors(label) if not isinstance(node, (tree.Case, tree.Labeled))
    )
