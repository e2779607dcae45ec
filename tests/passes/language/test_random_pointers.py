"""Random control flow around pointers that change address space keeps its meaning."""

from functools import cache

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clport import translate
from tests.passes.language.helpers import launch_kernel
from tests.support.clang import assert_strictly_valid

USES = st.sampled_from(
    ["s = 3 * s + *p;", "s = 5 * s + read_second(q);", "s += *next_element(&p);", "q = p;", "p = pass(q);"]
)
ASSIGNMENTS = st.builds(
    "{} = {} + {};".format, st.sampled_from("pq"), st.sampled_from("glm"), st.integers(0, 3)
)
SIMPLE_STATEMENTS = st.one_of(
    USES, st.builds("{} s = 7 * s + *{};".format, ASSIGNMENTS, st.sampled_from("pq")), ASSIGNMENTS
)


def make_compound_strategy(inner):
    blocks = st.lists(inner, min_size=1, max_size=3).map(" ".join)
    forms = [
        "if (s & 1) {{ {} }} else {{ {} }}",
        "for (int i = 0; i < 2; i++) {{ {} if (s & 2) continue; {} }}",
        "do {{ {} if (s & 4) break; {} }} while (0);",
        "switch (s & 3) {{ case 0: {} case 1: {} break; default: ; }}",
    ]
    return st.builds(str.format, st.sampled_from(forms), blocks, blocks)


BODIES = st.lists(
    st.recursive(SIMPLE_STATEMENTS, make_compound_strategy, max_leaves=4), min_size=1, max_size=3
).map(" ".join)
DIVERGENT_JOIN = """
switch (s & 3) { case 0: q = g + 2; p = pass(q); case 1: q = m + 3; break; default: ; }
if (s & 1) { p = pass(q); q = l + 2; s = 7 * s + *p; p = m + 2; s = 7 * s + *p; } else { p = g + 1; }
s = 3 * s + *p;
"""
"""Intel's vectorizer miscompiles this body if a tag is computed from a null test, and is not a constant."""
HELPER_FUNCTIONS = """
uint read_second(const uint *p) { return p[1]; }
uint *pass(uint *p) { return p; }
uint *next_element(uint **p) { return *p + 1; }
"""


def format_function(index, body):
    declarations = "uint m[8] = {9, 8, 7, 6, 5, 4, 3, 2}, *p = g, *q = g;"
    return f"uint f{index}(global uint *g, local uint *l, uint s) {{ {declarations} {body} return s; }}\n"


def is_inferred(body):
    return "clport_tag" not in translate(HELPER_FUNCTIONS + format_function(0, body), target="cl1.1").source


@cache
def generate_bodies():
    """Return random function bodies, each with whether inference alone lowers it."""
    bodies = {DIVERGENT_JOIN}
    settings(max_examples=150)(given(BODIES)(lambda body: bodies.add(body)))()
    return {body: is_inferred(body) for body in sorted(bodies)}


@pytest.mark.parametrize("is_tagged", [False, True], ids=["inferred", "tagged"])
def test_programs_agree_with_the_original(queue, is_tagged):
    selected = [body for body, has_no_tag in generate_bodies().items() if has_no_tag != is_tagged]
    assert len(selected) > (10 if is_tagged else 40)
    calls = "".join(f"out[8 * {index} + i] = f{index}(g, l, i);\n" for index in range(len(selected)))
    text = f"""{HELPER_FUNCTIONS}{"".join(format_function(*pair) for pair in enumerate(selected))}
    kernel void k(global uint *g, global uint *out) {{
        local uint l[8];
        uint i = get_local_id(0);
        l[i] = 100 + 11 * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        {calls}
    }}"""
    lowered = translate(text, target="cl1.1").source
    assert_strictly_valid(lowered, "cl1.1")
    assert ("clport_tag" if is_tagged else "p_2") in lowered
    results = np.zeros((2, len(selected), 8), np.uint32)
    for source, standard, out in zip((text, lowered), ("CL2.0", "CL1.1"), results, strict=True):
        kernel = cl.Program(queue.context, source).build([f"-cl-std={standard}"]).k
        launch_kernel(queue, kernel, (8,), (8,), np.arange(1000, 1104, 13, dtype=np.uint32), out)
    for body, expected, actual in zip(selected, *results, strict=True):
        assert actual.tolist() == expected.tolist(), body
