"""Generates the build guards that open an output: they fix the macros that were analyzed, or fail
its build.
"""

import math
from collections.abc import Collection, Iterable
from typing import NamedTuple

from ..model.plan import MacroConstraint
from ..support.templating import render_template
from ..syntax.preprocessor.compiler_macros import FEATURE_MACRO, is_compiler_macro
from ..syntax.preprocessor.expander import DYNAMIC_MACROS
from ..syntax.standard_macros import PREDEFINED, STANDARD_MACROS
from ..syntax.tokens import Macro, MacroOrigin
from ..syntax.unit import CompilerQuery, PreprocessedUnit
from .macro_constraints import MacroConstraints
from .macro_dependencies import contains_code, get_integer_type, is_definition_guard
from .printer import join_code

_EXEMPT_PREFIXES = ("CLPORT_", "CLK_")


class _MacroOption(NamedTuple):
    name: str
    macro: Macro | None
    """The required definition, or None if the macro must stay undefined."""
    is_default: bool
    """Whether the source defines the macro, as `-D` did not."""

    @property
    def integer_text(self) -> str:
        """The macro's body if it is an `int` literal, and otherwise an empty string."""
        return self.macro.format_body() if self.macro and get_integer_type(self.macro) == "int" else ""

    @property
    def spellings(self) -> list[str]:
        """The accepted texts of the body, with and without spaces, or none if `#` cannot compare them."""
        assert self.macro
        texts = [token.text for token in self.macro.body]
        is_balanced = texts.count("(") == texts.count(")")
        if not self.macro.is_simple or self.macro.variadic or "__COUNTER__" in texts or not is_balanced:
            return []
        return list(dict.fromkeys([self.macro.format_body(), join_code(texts)]))


class BuildGuardGenerator:
    """Turns the names of the external macros that an output depends on into constraints and guard lines."""

    def __init__(self, unit: PreprocessedUnit, undefines: Collection[str]) -> None:
        self._unit = unit
        external = (macro for macro in unit.macros if macro.origin is not MacroOrigin.SOURCE)
        self._external_macros = {macro.name: macro for macro in external if macro.name not in undefines}

    def find_tested_feature_macros(self) -> set[str]:
        """Return the feature macros that the source expands, or tests in a conditional that contains code."""
        tested = {
            name
            for conditional in self._unit.conditionals
            if contains_code(conditional) and not is_definition_guard(conditional)
            for name in conditional.tested_macros
        }
        return {name for name in tested | self._unit.target_macros_used if FEATURE_MACRO.fullmatch(name)}

    def get_feature_definitions(self, names: Iterable[str]) -> dict[str, Macro | None]:
        """Map those of `names` that describe the device to the target's definition, or to None if it has
        none.
        """
        selected = (
            name
            for name in self._filter_guardable(names)
            if self._is_target_macro(name) and not is_compiler_macro(name)
        )
        return {name: self._external_macros.get(name) for name in selected}

    def build_constraints(self, names: Iterable[str]) -> tuple[MacroConstraint, ...]:
        """Return a constraint for the launch plan for each of `names` that a user may pass with `-D`."""
        user_macros = (
            name
            for name in self._filter_guardable(names)
            if not self._is_target_macro(name) or self._has_ambiguous_origin(name)
        )
        return tuple(
            MacroConstraint(name, None)
            if not macro
            else MacroConstraint(macro.signature if is_default else name, macro.format_body())
            for name, macro, is_default in map(self._make_option, user_macros)
        )

    def render_guards(
        self, constraints: MacroConstraints, feature_macros: Iterable[str], *, is_changed: bool
    ) -> str:
        """Return the lines that enforce `constraints` and define `feature_macros` as the target does."""
        fixed_macros = self._filter_guardable(constraints.fixed_macros)
        integers = self._filter_guardable(constraints.integer_macros - constraints.fixed_macros)
        context = {
            "queries": self._collect_compiler_queries(constraints),
            "requires_relaxed_math": constraints.requires_relaxed_math,
            "undefined_macros": sorted(constraints.undefined_macros),
            "features": self.get_feature_definitions([*fixed_macros, *feature_macros]),
            "optional_constants": self._format_optional_constants() if is_changed else {},
            "options": [self._make_option(name) for name in fixed_macros if not self._is_target_macro(name)],
            "integer_macros": [name for name in integers if not self._is_target_macro(name)],
            "constant_macros": self._filter_guardable(
                constraints.constant_macros - constraints.integer_macros - constraints.fixed_macros
            ),
        }
        if not any(context.values()):
            return ""
        return render_template(
            "device/build_guards.cl.j2", compile_time_macros=constraints.compile_time_macros, **context
        )

    def _collect_compiler_queries(self, constraints: MacroConstraints) -> list[CompilerQuery]:
        """Return the conditions on the compiler's macros whose results decided a lowering."""
        deciding = (
            conditional
            for conditional in self._unit.conditionals
            if contains_code(conditional) and conditional.tested_macros <= constraints.fixed_macros
        )
        queries = [query for conditional in deciding for query in conditional.compiler_queries]
        for name in self._filter_guardable(constraints.fixed_macros & self._unit.target_macros_used):
            if is_compiler_macro(name) and get_integer_type(macro := self._external_macros[name]):
                queries.append(CompilerQuery(f"{name} == {macro.format_body()}", True))
        if constraints.depends_on_address_width and self._unit.address_bits == 64:
            queries.append(CompilerQuery("__SIZEOF_POINTER__ == 4", False))
        return list(dict.fromkeys(queries))

    def _format_optional_constants(self) -> dict[str, str]:
        """Return a literal for each `double` and `half` constant that a condition tested. A device may lack
        them.
        """
        literals = {}
        for name in sorted(self._unit.optional_constants):
            type_name, value = STANDARD_MACROS[name]
            digits = repr(value) + "h" * (type_name == "half")
            literals[name] = f"({digits})" if math.isfinite(value) else "INFINITY"
        return literals

    def _filter_guardable(self, names: Iterable[str]) -> list[str]:
        """Return `names` sorted, without queries, predefined macros and those with an exempt prefix."""
        predefined = (*DYNAMIC_MACROS, *(signature.partition("(")[0] for signature in PREDEFINED))
        selected = (name for name in names if name.isidentifier() and not name.startswith(_EXEMPT_PREFIXES))
        return sorted({name for name in selected if name not in predefined})

    def _is_target_macro(self, name: str) -> bool:
        """Return whether the target defines the macro `name`, or the name is reserved for it."""
        if macro := self._external_macros.get(name):
            return macro.origin is MacroOrigin.TARGET
        is_reserved = name in STANDARD_MACROS or is_compiler_macro(name) or FEATURE_MACRO.fullmatch(name)
        return bool(is_reserved) and not self._find_default_macro(name)

    def _has_ambiguous_origin(self, name: str) -> bool:
        """Return whether `name` could come from the compiler or from an option like `-D__FAST__`. Only the
        host can tell.
        """
        return name.startswith("__") and name not in self._external_macros and is_compiler_macro(name)

    def _make_option(self, name: str) -> _MacroOption:
        external = self._external_macros.get(name)
        return _MacroOption(name, external or self._find_default_macro(name), not external)

    def _find_default_macro(self, name: str) -> Macro | None:
        """Return the source's own definition of `name`, if passing the same with `-D` would change
        nothing.
        """
        definitions = [macro for macro in self._unit.macros if macro.name == name]
        if len(definitions) != 1 or definitions[0] not in self._unit.default_macros:
            return None
        first = next(
            conditional for conditional in self._unit.conditionals if name in conditional.tested_macros
        )
        return definitions[0] if is_definition_guard(first) and len(first.taken) == 1 else None
