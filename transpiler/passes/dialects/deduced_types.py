"""Replaces `_Generic` and `__auto_type` with the expression or type that they resolve to."""

from ...model.options import Options
from ...rewrite.edits import Edits, TokenRange
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.declarators import AUTO_TYPE
from ...semantics.symbols import Variable
from ...syntax import tree
from ..support.declarations import format_declaration
from ..support.type_constraints import constrain_type_macros
from .common import set_nonstandard_cause


def resolve_generic_selections(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace each `_Generic` selection with the expression that it selects.

    Before, with -t cl1.2:
        float f(float x) { return _Generic(x, float: fabs, default: abs)(x); }
    After:
        float f(float x) { return fabs(x); }
    """
    set_nonstandard_cause(edits)
    # Resolve inner selections first, because resolving an outer one may remove them.
    for node in reversed(analysis.get_nodes(tree.GenericSelection)):
        constrain_type_macros(edits, node.subject.operand, include_literals=True)
        if (subject_type := analysis.types[node.subject.operand]) in types.ADDRESS_SIZED:
            edits.add_layout_dependency(subject_type)
        for name in node.type_names:
            edits.add_dependency(name)
        is_identifier = type(node.inner) is tree.Name
        edits.replace(TokenRange(node.first, node.inner.first - 1), "" if is_identifier else "(")
        edits.replace(TokenRange(node.inner.last + 1, node.last), "" if is_identifier else ")")


def replace_auto_types(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Replace each `__auto_type` with the deduced type, or report an error if that is unknown.

    Before, with -t cl1.2:
        void f(global float *image, int y) { __auto_type row = image + y; *row = 0; }
    After:
        void f(global float *image, int y) { global float *row = image + y; *row = 0; }
    """
    set_nonstandard_cause(edits)
    for specifier in analysis.get_nodes(tree.TypeSpecifier):
        if specifier.word == AUTO_TYPE:
            declaration = next(
                node for node in analysis.iter_ancestors(specifier) if isinstance(node, tree.Declaration)
            )
            variable = analysis.symbols[declaration.declarators[0].declarator]
            if isinstance(variable, Variable) and variable.type is not types.UNKNOWN:
                _write_deduced_type(edits, specifier, variable)
            else:
                message = "the type that __auto_type stands for here is not known"
                edits.report_error(specifier, "unsupported-construct", message, "write the type")


def _write_deduced_type(edits: Edits, specifier: tree.TypeSpecifier, variable: Variable) -> None:
    """Replace `specifier`, an `__auto_type`, with the type of `variable`."""
    assert variable.initializer
    assert variable.declarator
    constrain_type_macros(edits, variable.initializer, include_literals=True)
    if not isinstance(variable.type, types.Pointer):
        edits.replace(specifier, format_declaration(edits, specifier, variable.type))
        return
    # The qualifiers of the declaration apply to the pointer itself, so they move after the `*`.
    qualifiers = [
        part
        for part in variable.declaration.specifiers.parts
        if isinstance(part, tree.Qualifier) and part.word not in ("static", "extern", "register", "auto")
    ]
    for qualifier in qualifiers:
        edits.remove(qualifier)
    declaration = format_declaration(
        edits, specifier, variable.type, "@", " ".join(qualifier.word for qualifier in qualifiers)
    )
    prefix, suffix = declaration.split("@")
    edits.remove(specifier)
    edits.wrap(variable.declarator.name_index, prefix, suffix)
