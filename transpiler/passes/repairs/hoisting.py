"""Moves the declaration of a variable from its block to an enclosing scope."""

from collections.abc import Collection

from ...rewrite.edits import Edits, TokenRange
from ...semantics import builtins, types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Constant, Typedef, Variable
from ...syntax import tree
from ..support.declarations import make_nameable_type
from ..support.names import NameGenerator


def is_outermost_in_kernel(analysis: Analysis, variable: Variable) -> bool:
    """Return whether `variable` is declared directly in the body of a kernel."""
    function = variable.function
    if not (function and function.is_kernel and function.definition):
        return False
    return analysis.get_parent(variable.declaration) is function.definition.body


def choose_hoisted_name(analysis: Analysis, variable: Variable, names: NameGenerator) -> str:
    """Return the name of `variable` if it is unique in the program, or else a fresh name."""
    name = variable.name
    declaration_count = sum(declarator.name == name for declarator in analysis.get_nodes(tree.Declarator))
    declaration_count += sum(enumerator.name == name for enumerator in analysis.get_nodes(tree.Enumerator))
    if (
        declaration_count == 1
        and builtins.get_min_version(name) is None
        and name not in builtins.get_predeclared_symbols()
    ):
        return name
    assert variable.function
    return names.generate_name(f"clport_{variable.function.name}_{name}")


def are_references_in_scope(
    analysis: Analysis, root: tree.Node, token_index: int, moved: Collection[Variable] = ()
) -> bool:
    """Return whether everything that `root` refers to is in scope at `token_index`, or is among `moved`."""
    for node in root.walk():
        referenced: tree.Node | None = None
        match analysis.symbols.get(node) if isinstance(node, (tree.Name, tree.TypeSpecifier)) else node:
            case Variable() as variable if variable not in moved:
                referenced = variable.declaration
            case Typedef(declaration=declaration):
                referenced = declaration
            case Constant(enumerator=enumerator):
                referenced = enumerator
            case tree.RecordSpecifier(members=None):
                referenced = _find_record_definition(analysis, analysis.types[node])
            case tree.RecordSpecifier() | tree.EnumSpecifier():
                referenced = node
        if referenced and not _is_in_scope(analysis, referenced, token_index):
            return False
    return True


def format_hoisted_declaration(
    edits: Edits, variable: Variable, name: str, token_index: int, moved: Collection[Variable] = ()
) -> str | None:
    """Return the declaration of `variable` as `name` at `token_index`, without `static` and the initializer.

    The original text is kept if possible, so that `-D` can still change an array size. Return None if the
    type is not in scope at `token_index`.
    """
    analysis, specifiers, declarator = edits.analysis, variable.declaration.specifiers, variable.declarator
    assert declarator
    if all(are_references_in_scope(analysis, part, token_index, moved) for part in (specifiers, declarator)):
        static = specifiers.find_qualifier("static")
        specifier_text = _format_with_replacement(
            edits, specifiers, static.first if static else -1, "", token_index
        )
        declarator_text = _format_with_replacement(
            edits, declarator, declarator.name_index, name, token_index
        )
        return f"{specifier_text.strip()} {declarator_text}"
    for record in (
        part for part in types.find_constituent_types(variable.type) if isinstance(part, types.Record)
    ):
        definition = _find_record_definition(analysis, record)
        if not (definition and _is_in_scope(analysis, definition, token_index)):
            return None
    type_ = make_nameable_type(variable.type)
    if type_ is None:
        return None
    edits.add_dependency(specifiers)
    edits.add_dependency(declarator)
    qualifiers = [variable.declared_space, "const" * variable.const, "volatile" * variable.volatile]
    text = types.format_declaration(type_, name, " ".join(filter(None, qualifiers)))
    is_aligned = variable.alignment > variable.type.alignment
    return f"{text} __attribute__((aligned({variable.alignment})))" if is_aligned else text


def remove_declarations(edits: Edits, variables: Collection[Variable]) -> None:
    """Remove the declarators of `variables`, and keep other declarators and any type that they define."""
    removed_declarators = {variable.declarator for variable in variables}
    for declaration in dict.fromkeys(variable.declaration for variable in variables):
        assert isinstance(declaration, tree.Declaration)
        items = declaration.declarators
        kept = [item for item in items if item.declarator not in removed_declarators]
        for item in items if kept else ():
            if item not in kept:
                comma_follows = item.first < kept[-1].first
                edits.remove_moved(TokenRange(item.first - (not comma_follows), item.last + comma_follows))
        if not kept:
            _remove_declaration(edits, declaration)


def _remove_declaration(edits: Edits, declaration: tree.Declaration) -> None:
    """Remove `declaration`, and keep the struct, union or enum that it defines."""
    parts = declaration.specifiers.parts
    if any(getattr(part, "members", None) or getattr(part, "enumerators", None) for part in parts):
        for part in parts:
            if isinstance(part, tree.Qualifier):
                edits.remove(part)
        edits.remove_moved(TokenRange(declaration.specifiers.last + 1, declaration.last - 1))
    else:
        needs_statement = not isinstance(
            edits.analysis.get_parent(declaration), (tree.Block, tree.TranslationUnit)
        )
        edits.remove_moved(TokenRange(declaration.first, declaration.last - needs_statement))


def _format_with_replacement(
    edits: Edits, node: tree.Node, index: int, replacement: str, token_index: int
) -> str:
    """Return the text of `node` for use at `token_index`, with `replacement` for token `index` unless that is
    -1.
    """
    if index < 0:
        return edits.render_text(node, moved_to=token_index)
    spans = TokenRange(node.first, index - 1), TokenRange(index + 1, node.last)
    head, tail = (
        edits.render_text(span, moved_to=token_index) if span.first <= span.last else "" for span in spans
    )
    return " ".join(filter(None, (head, replacement))) + " " * tail[:1].isidentifier() + tail


def _find_record_definition(analysis: Analysis, record: types.Type) -> tree.Node | None:
    definitions = (node for node in analysis.get_nodes(tree.RecordSpecifier) if node.members is not None)
    return next((node for node in definitions if analysis.types.get(node) is record), None)


def _is_in_scope(analysis: Analysis, declaration: tree.Node, token_index: int) -> bool:
    """Return whether `declaration` is in scope at `token_index`."""
    scopes = (tree.Block, tree.For, tree.FunctionDefinition, tree.TranslationUnit)
    scope = next(node for node in analysis.iter_ancestors(declaration) if isinstance(node, scopes))
    return declaration.last < token_index <= scope.last
