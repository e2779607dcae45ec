"""A cached function body gives the same analysis as parsing it again."""

import re
from dataclasses import fields
from itertools import permutations
from pathlib import Path
from unittest.mock import Mock

import pytest

from clport import TranslationError, targets
from clport.model.options import Options
from clport.semantics import checker
from clport.semantics.symbols import Function, Variable
from clport.syntax import tree
from clport.syntax.parser import builder
from clport.syntax.parser.body_cache import BODY_CACHE
from clport.translation.frontend import analyze_source
from tests.support.corpora import list_valid_kernels

OPTIONS = Options(targets.resolve_target(["full"]))
SAMPLES = sorted((Path(__file__).parents[2] / "samples").glob("*.cl"))


def normalize_value(value):
    """Return `value` in a form that is comparable across analyses: nodes and symbols by position, the rest by
    `repr`.
    """
    if isinstance(value, tree.Node):
        return repr(value)
    if isinstance(value, Variable | Function):
        return value.name, normalize_value(
            value.declaration if isinstance(value, Variable) else value.definition
        )
    return [*map(normalize_value, value)] if isinstance(value, list | tuple) else repr(value)


def snapshot_analysis(source, options=OPTIONS):
    """Analyze `source`, check the consistency of the result, and return all its data, or its diagnostics on
    an error.
    """
    try:
        analysis = analyze_source(source, options)
    except TranslationError as error:
        return error.diagnostics
    nodes = list(analysis.root.walk())
    owned_objects = {*nodes, *analysis.variables, *analysis.functions}
    for table in (analysis.symbols, analysis.callees):
        assert owned_objects >= {
            *table,
            *(symbol for symbol in table.values() if isinstance(symbol, Variable | Function)),
        }
    assert all(analysis.get_parent(child) is node for node in nodes for child in node.get_children())
    assert all(
        analysis.get_nodes(kind) == [node for node in nodes if type(node) is kind]
        for kind in {*map(type, nodes)}
    )
    objects = [*nodes, *analysis.variables, *analysis.functions]
    tables = [table for name, table in vars(analysis).items() if name in TABLES]
    return (
        [[normalize_value(getattr(item, field.name)) for field in fields(item)] for item in objects],
        [[normalize_value(entry) for entry in table.items()] for table in tables],
    )


NODE_TABLE = re.compile(r"dict\[(clport\.syntax\.)?tree\.")
TABLES = {field.name for field in fields(checker.Analysis) if NODE_TABLE.match(str(field.type))}
TABLES -= {"bodies", "_values", "_parents"}
assert {"types", "callees"} <= TABLES


def snapshot_without_cache(source, options=OPTIONS):
    BODY_CACHE.clear()
    return snapshot_analysis(source, options)


def test_cached_body_is_not_parsed(monkeypatch):
    text = "int twice(int x) { int y = x; return 2 * y; }"
    BODY_CACHE.clear()
    (first_body,) = analyze_source(text, OPTIONS).bodies.values()
    monkeypatch.setattr(builder, "_make_specifier", Mock(wraps=builder._make_specifier))
    (second_body,) = analyze_source(f"typedef long unused; {text}", OPTIONS).bodies.values()
    assert [call.args[0].text for call in builder._make_specifier.call_args_list] == [
        "typedef",
        "long",
        "int",
        "int",
    ]
    assert [node.first + 4 for node in first_body] == [node.first for node in second_body]


CONTEXTS_BY_BODY = {
    "{ T * x; }": [
        "typedef int T; void f()",
        "typedef float T; void f()",
        "void f(int T, int x)",
        "void f()",
    ],
    "{ g((T)(1, 2)); }": [f"typedef {type_} T; void g(T); void f()" for type_ in ("int", "int2", "float2")],
    "{ int x = 1; }": ["void f()", "void f(int x)", "global int x; void f()"],
    "{ struct S s; s.a = 1; }": [f"struct S {{ {type_} a; }}; void f()" for type_ in ("int", "float")],
    "{ void g(int); g(1); }": ["void f()", "void g(int x) {} void f()"],
    "{ return _Generic(x, int: 1, default: 2.0f); }": ["float f(int x)", "float f(long x)"],
    "{ typeof(x); }": ["void f(int x)", "int typeof(int); void f(int x)"],
    "{ goto end; end: f(); }": ["void f()", "int g; void f()"],
}


@pytest.mark.parametrize("body", CONTEXTS_BY_BODY)
def test_cached_body_depends_on_its_context(body):
    expected = {context: snapshot_without_cache(context + body) for context in CONTEXTS_BY_BODY[body]}
    for previous_context, context in permutations(expected, 2):
        snapshot_without_cache(previous_context + body)
        assert snapshot_analysis(context + body) == expected[context], (previous_context, context)
        assert snapshot_analysis(context + body) == expected[context], context


def assert_cache_preserves_analyses(paths):
    expected = [snapshot_without_cache(path) for path in paths]
    for path, snapshot in zip(paths, expected, strict=True):
        assert snapshot_analysis(path) == snapshot == snapshot_analysis(path), path


def test_cache_preserves_analysis_of_samples():
    assert_cache_preserves_analyses(SAMPLES)


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", ["darktable", "gputools"])
def test_cache_preserves_analysis_of_corpora(name):
    assert_cache_preserves_analyses(list_valid_kernels(name))
