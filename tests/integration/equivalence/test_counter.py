"""`__COUNTER__` gives the original's numbers when code around it is repeated, moved or dropped."""

import pytest

from tests.support.cases import assert_agrees


@pytest.mark.parametrize(
    ("top", "statement"),
    [
        ("", "o[__COUNTER__] += 3;"),
        ("", "o[__COUNTER__] += 3;\n#if __COUNTER__ == 1\no[5] = 7;\n#endif\n"),
        ("#define SLOT (1 + __COUNTER__)", "o[SLOT]++;"),
        ("int f(int *p) { return *p + __COUNTER__; }", "int own = 1; n[1] = f(&own) + 10 * f(n);"),
        ("int f(ulong a) { return *(int *)a + __COUNTER__; }", "n[1] = 1;"),
        ("", "if (n[2] == 0) n[1] = sub_group_broadcast(__COUNTER__ + 5, 0);"),
    ],
)
def test_each_use_counts_once(queue, top, statement):
    text = f"""// target: cl1.2\n// options: -cl-std=CL2.0\n// args: zero:f8 zero:i4\n// size: 1
        {top}
        kernel void k(global {"double" if "o[" in statement else "long"} *o, global int *n) {{
            {statement} n[0] = 100 + __COUNTER__;
        }}"""
    assert_agrees(text, queue)
