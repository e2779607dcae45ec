"""Rejects the declarations that a strict compiler rejects and that have no repair."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from ...model.options import Options
from ...rewrite.edits import Edits
from ...semantics import types
from ...semantics.analysis import Analysis
from ...semantics.symbols import Builtin, Typedef, Variable
from ...semantics.types import Array, Pointer, Record, Space, Type
from ...syntax import tree
from ...targets.features import Feature
from ...targets.target import Target
from .common import Violation, has_strict_compiler, reject_violations
from .recursion import reject_recursion

_DEVICE_SIZED_TYPES = (types.BOOL, *types.ADDRESS_SIZED)
_KERNEL_ATTRIBUTE_ARITIES = {"reqd_work_group_size": 3, "work_group_size_hint": 3, "vec_type_hint": 1}
_EVENT = types.Opaque("event_t")
_ACCESS_QUALIFIERS = {"read_only", "write_only", "read_write"}
_KEYWORD_NODES = (tree.TypeSpecifier, tree.Qualifier)
_SPACES = {space.value for space in Space}


def reject_invalid_declarations(analysis: Analysis, options: Options, edits: Edits) -> None:
    """Report an error for each declaration that is not valid OpenCL C.

    Before, with -t cl1.2:
        kernel void k(global int *x, bool flag) { *x = flag; }
    After:
        error[not-portable]: a kernel's parameter cannot be or hold a bool, whose size the host cannot know
    """
    target = options.target
    reject_violations(
        edits,
        _check_kernel_signatures(analysis, target),
        _check_function_declarations(analysis),
        _check_variables(analysis),
    )
    reject_violations(
        edits,
        _check_struct_members(analysis),
        _check_kernel_attributes(analysis),
        _check_specifiers(analysis),
        _check_redefinitions(analysis),
    )
    if has_strict_compiler(target):
        reject_recursion(analysis, options, edits)


def _check_kernel_signatures(analysis: Analysis, target: Target) -> Iterator[Violation]:
    for kernel in analysis.kernels:
        if kernel.type.result is not types.VOID:
            yield kernel.prototypes[0].declarator, "a kernel cannot return a value", "store it in a buffer"
        for parameter in kernel.parameters:
            if violation := _diagnose_parameter_type(parameter.type, target):
                yield parameter.declaration, f"a kernel's parameter cannot {violation[0]}", violation[1]


def _diagnose_parameter_type(type_: Type, target: Target) -> tuple[str, str] | None:
    """Return the message fragment and hint if a kernel parameter cannot have `type_` on `target`, or else
    None.
    """
    if isinstance(type_, Pointer):
        if type_.space not in (Space.GLOBAL, Space.LOCAL, Space.CONSTANT):
            return "point to private or generic memory", "say global, local or constant"
        if isinstance(type_.target, Pointer) and target.version < 200:
            return "point to a pointer before OpenCL C 2.0", "pass offsets into one buffer"
        return None
    for leaf_type in _walk_leaf_types(type_):
        if leaf_type in _DEVICE_SIZED_TYPES:
            return (
                f"be or hold a {leaf_type}, whose size the host cannot know",
                "use a type such as int or ulong",
            )
        if leaf_type == _EVENT:
            return "be an event", "declare the event in the kernel"
        if isinstance(leaf_type, Pointer) and target.lacks(Feature.GENERIC_ADDRESS_SPACE):
            return "be a struct that holds a pointer", "pass the buffer as a parameter of its own"
    return None


def _walk_leaf_types(type_: Type) -> Iterator[Type]:
    """Yield the types inside the arrays and structs of `type_`, without following pointers."""
    if isinstance(type_, Array):
        yield from _walk_leaf_types(type_.element)
    elif isinstance(type_, Record):
        yield from (leaf_type for field in type_.fields or () for leaf_type in _walk_leaf_types(field.type))
    else:
        yield type_


def _check_function_declarations(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each variadic function, conflicting prototype and function pointer."""
    for function in analysis.functions:
        if function.type.variadic and function.name != "printf" and not function.name.startswith("__"):
            yield (
                function.prototypes[0].parameter_list,
                "OpenCL C has no variadic functions",
                "use a variadic macro",
            )
        for prototype in function.prototypes if len(function.prototypes) > 1 else ():
            declared_types = [parameter.type for parameter in prototype.parameters]
            expected_types = list(function.type.parameters)
            if len(prototype.declarator.derivations) == 1:
                declared_types.append(analysis.types[prototype.node.specifiers])
                expected_types.append(function.type.result)
            if list(map(_normalize_type, declared_types)) != list(map(_normalize_type, expected_types)):
                message = f"this declaration of '{function.name}' differs from another, {function.type}"
                yield prototype.declarator, message, "make them agree"
    for declarator in analysis.get_nodes(tree.Declarator):
        if len(declarator.derivations) > 1 and tree.ParameterList in map(type, declarator.derivations[1:]):
            yield declarator, "OpenCL C has no pointers to functions", "choose the function with a switch"


def _normalize_type(type_: Type) -> object:
    """Return a key for `type_` that is equal for the spellings that compilers treat as the same type."""
    if isinstance(type_, Pointer):
        is_shared = type_.space in (Space.GLOBAL, Space.LOCAL, Space.CONSTANT)
        return _normalize_type(type_.target), type_.space if is_shared else None
    return types.get_fixed_width_type(type_) if isinstance(type_, types.Scalar) else type_


def _check_variables(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each variable with an invalid address space, initializer or array length."""
    for variable in analysis.variables:
        is_automatic = variable.space is Space.PRIVATE and variable.function
        if variable.is_parameter or (is_automatic and type(variable.type) is not Array):
            continue
        if violation := _diagnose_variable(analysis, variable):
            yield (
                variable.declarator or variable.declaration,
                f"'{variable.name}' {violation[0]}",
                violation[1],
            )


def _diagnose_variable(analysis: Analysis, variable: Variable) -> tuple[str, str] | None:
    """Return the message fragment and hint if the declaration of `variable` is invalid, or else None."""
    space, initializer = variable.space, variable.initializer
    if not variable.function and space in (Space.LOCAL, Space.PRIVATE):
        return f"cannot be {space} at program scope", "declare it in the kernel, and pass it on"
    if variable.function and space is Space.GLOBAL and not variable.storage:
        return "cannot be global inside a function", "make it a pointer, or leave global out"
    if variable.type == _EVENT and space is not Space.PRIVATE:
        return "is an event and must be private", "leave its address space out"
    if space is Space.LOCAL and initializer:
        return "is local and cannot have an initializer", "let one work-item assign it, before a barrier"
    if space is Space.CONSTANT and not initializer and variable.storage != "extern":
        return "is constant and has no initializer", "give it one"
    if (
        initializer
        and space in (Space.CONSTANT, Space.GLOBAL)
        and not _is_constant_initializer(analysis, initializer)
    ):
        return "needs an initializer that is known at compile time", "use a literal, or a private variable"
    if isinstance(variable.type, Array):
        if initializer and not isinstance(
            tree.strip_parentheses(initializer), (tree.InitializerList, tree.String, tree.CompoundLiteral)
        ):
            return "is an array and needs a list as its initializer", "copy the elements in a loop"
        if variable.type.length is None and variable.function and not variable.storage:
            return "is an array without a length", "give it one"
    return None


def _is_constant_initializer(analysis: Analysis, node: tree.Node) -> bool:
    """Return whether a compiler can evaluate `node` at compile time."""
    match node:
        case tree.Number() | tree.TypeTraitExpression() | tree.TypeName():
            return True
        case tree.Name():
            variable = analysis.get_variable(node)
            if not variable or variable.space is not Space.PRIVATE:
                return True
            value = variable.initializer if variable.const else None
            return value is not None and value.last < node.first and _is_constant_initializer(analysis, value)
        case tree.Call():
            callee = analysis.callees[node]
            is_folded = isinstance(callee, Builtin) and callee.group == "vendor"
            return is_folded or callee.name == "ATOMIC_VAR_INIT"
    return all(_is_constant_initializer(analysis, child) for child in node.get_children())


def _check_struct_members(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each bit-field and each duplicate member name."""
    for record in analysis.get_nodes(tree.RecordSpecifier):
        member_names = set()
        for item in (
            declarator
            for member in record.members or ()
            if isinstance(member, tree.Declaration)
            for declarator in member.declarators
        ):
            name = item.declarator.name
            if item.bit_width:
                yield item, "OpenCL C has no bit-fields", "use shifts and masks"
            elif name in member_names:
                yield item, f"there are two fields named '{name}'", "rename one"
            member_names.add(name)


def _check_kernel_attributes(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each kernel attribute that is on another function or has invalid arguments."""
    for item in analysis.get_nodes(tree.AttributeItem):
        if item.name not in _KERNEL_ATTRIBUTE_ARITIES:
            continue
        arity, function = _KERNEL_ATTRIBUTE_ARITIES[item.name], analysis.get_enclosing_function(item)
        if function and not function.is_kernel:
            yield item, f"{item.name} applies only to kernels", "leave it out"
        elif len(item.arguments) != arity or (
            arity > 1 and not all(map(analysis.evaluate_scalar, item.arguments))
        ):
            yield (
                item,
                f"{item.name} takes {'three sizes above 0' if arity > 1 else 'one type'}",
                "correct it",
            )


def _check_specifiers(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for conflicting specifiers, and for a misplaced `restrict`, `inline` or `kernel`."""
    for specifiers in analysis.get_nodes(tree.Specifiers):
        if len(specifiers.parts) < 2:
            continue
        keywords = tuple([part.word for part in specifiers.parts if isinstance(part, _KEYWORD_NODES)])
        if _have_conflict(keywords):
            yield specifiers, f"'{analysis.get_text(specifiers)}' contradicts itself", "leave a word out"
        elif "restrict" in keywords and not isinstance(analysis.types.get(specifiers), (Pointer, Array)):
            yield specifiers, "restrict applies only to pointers", "put it after the *"
    for variable in analysis.variables:
        if qualifier := variable.declaration.specifiers.find_qualifier("inline", "kernel"):
            yield qualifier, f"'{qualifier.word}' applies only to functions", "leave it out"


@lru_cache(maxsize=1024)
def _have_conflict(keywords: tuple[str, ...]) -> bool:
    """Return whether the specifier `keywords` exclude each other, as `local global` and `unsigned
    float` do.
    """
    base_types = [keyword for keyword in keywords if keyword in ("void", "char", "int", "float", "double")]
    is_unsigned_float = "unsigned" in keywords and ("float" in keywords or "double" in keywords)
    has_exclusive_pair = any(len(group.intersection(keywords)) > 1 for group in (_SPACES, _ACCESS_QUALIFIERS))
    return len(base_types) > 1 or is_unsigned_float or has_exclusive_pair


def _check_redefinitions(analysis: Analysis) -> Iterator[Violation]:
    """Yield a violation for each enumerator or typedef at program scope that has conflicting definitions."""
    enumerators = [
        node for node in analysis.get_nodes(tree.Enumerator) if not analysis.get_enclosing_function(node)
    ]
    counts = Counter(node.name for node in enumerators)
    for node in enumerators:
        if counts[node.name] > 1:
            yield node, f"'{node.name}' is defined more than once", "rename one, or guard its header"
    typedefs: dict[str, object] = {}
    for declaration in analysis.root.items:
        for item in declaration.declarators if isinstance(declaration, tree.Declaration) else ():
            if isinstance(symbol := analysis.symbols.get(item.declarator), Typedef):
                normalized_type = _normalize_type(symbol.qualified.type)
                if typedefs.setdefault(symbol.name, normalized_type) != normalized_type:
                    yield item, f"'{symbol.name}' was defined as another type", "rename one"
