"""Generates random statements that call sub-group collectives under divergent control flow.

The statements update `uint v`. `uint g` is uniform within a sub-group, and so is each condition around a
collective, so the original is defined. `int n` is uniform within the work-group.
"""

import random
from itertools import count

_HELPERS = {
    "total": """\
uint __attribute__((overloadable)) NAME(uchar v) { return sub_group_reduce_add((uint)v) / 3; }
uint __attribute__((overloadable)) NAME(int v) { return v; }
""",
    "claim": "uint NAME(uint *cursor) { return *cursor += sub_group_scan_inclusive_add(*cursor & 7); }\n",
}
_CONDITIONS = ("g & 1", "g % 3 == 0", "n > 1", "sub_group_any(v % 7 == 0)", "get_group_id(0)")


def generate_call(seed, attribute):
    """Return program-scope text, and a statement that calls it, for a kernel of `kernel_generator.py`.

    `attribute` declares that kernel's sub-group size.
    """
    generator = SubGroupGenerator(seed)
    text = generator.prepend_helpers(generator.generate_function(f"diverge_{seed}", statement_count=1))
    if generator.random.random() < 0.7:
        return text, f"n = diverge_{seed}(n, get_sub_group_id(), 2) % 4096;"
    text += f"""{attribute}
kernel void inner_{seed}(global int *ns) {{
    ns[get_global_id(0)] = diverge_{seed}(ns[get_global_id(0)], get_sub_group_id(), 2) % 4096;
}}
"""
    return text, f"if (get_sub_group_id() % 3) inner_{seed}(ns); n ^= ns[i];"


class SubGroupGenerator:
    def __init__(self, seed):
        self.random, self._suffix, self._numbers = random.Random(seed), f"_{seed}", count()

    def prepend_helpers(self, text):
        """Return `text`, preceded by the definitions of the helper functions that it calls."""
        helpers = {name + self._suffix: definition for name, definition in _HELPERS.items()}
        return "".join(helpers[name].replace("NAME", name) for name in helpers if name in text) + text

    def generate_function(self, name, callees=(), statement_count=2):
        """Return the function `name`. It may call `callees`, which have the same signature."""
        body = "\n".join(
            self._generate_statement(2, callees, ["return v + 1;"]) for _ in range(statement_count)
        )
        return f"uint {name}(uint v, uint g, int n) {{\n{body}\nreturn v;\n}}\n"

    def _generate_value(self, callees):
        """Return an expression that contains a collective and does not modify `v`."""
        choose, local = self.random.choice, f"t{next(self._numbers)}"
        call = choose(
            [
                "sub_group_reduce_add(v)",
                "sub_group_shuffle_xor(v, 1)",
                f"total{self._suffix}((uchar)v)",
                *(f"{callee}(v, g, n)" for callee in callees),
            ]
        )
        return choose(
            [
                *[call] * 4,
                f"({choose(_CONDITIONS)} ? {call} : 5)",
                f"(g % 3 ?: {call})",
                f"({{ uint {local} = v + 1; if ({choose(_CONDITIONS)}) {local} ^= {call}; {local}; }})",
            ]
        )

    def _generate_statement(self, depth, callees, jumps):
        """Return a statement nested up to `depth` levels. `jumps` are the jump statements that are valid."""
        choose, number = self.random.choice, next(self._numbers)
        condition, value, counter = choose(_CONDITIONS), self._generate_value(callees), f"j{number}"
        loop_jumps = [*jumps, "break;", "continue;"]

        def generate_body(jumps=jumps):
            parts = [self._generate_statement(depth - 1, callees, jumps) for _ in range(choose([1, 2, 3]))]
            return parts[0] if len(parts) == 1 and parts[0].startswith("v") else f"{{ {' '.join(parts)} }}"

        simple_statements = [
            f"v ^= {value};",
            f"v = (v += 3, {value}) + 1;",
            f"{{ uint a = v++, b = {value}, c = b + a; v += c * 3; }}",
            f"{{ uint w = v, start = w, end = claim{self._suffix}(&w); v += end - 2 * start; }}",
            "if (v & 2) v += get_local_id(0);",
            "g += sub_group_broadcast(v, 1) & 3;",
            *[f"if ({condition}) {choose(jumps)}"] * 2,
        ]
        compound_statements = [
            lambda: f"if ({condition}) {generate_body()}",
            lambda: f"if ({condition}) {generate_body()} else {generate_body()}",
            lambda: (
                f"for (uint {counter} = {choose(['0', 'g % 3'])}, end = "
                f"{choose(['2', 'sub_group_reduce_max(v) % 3'])}; {counter} < end; "
                f"{choose([f'{counter}++', f'v += 2, {counter} += 1 + !sub_group_any(v % 9 == 0)'])}) "
                f"{generate_body(loop_jumps)}"
            ),
            lambda: f"{{ uint {counter} = g % 3; while ({counter}--) {generate_body(loop_jumps)} }}",
            lambda: f"{{ uint {counter} = g % 2; do {generate_body(loop_jumps)} while ({counter}--); }}",
            lambda: (
                f"switch (g % 4) {{ case 1: {generate_body([*jumps, 'break;'])} {choose(['', 'break;'])} "
                f"default: v ^= {value}; {choose(['', 'break;'])} case 2: v += 9; }}"
            ),
            lambda: f"{{ {generate_body([*jumps, *[f'goto end{number};'] * 3])} v++; end{number}: v *= 3; }}",
            lambda: (
                f"{{ uint {counter} = g % 3; retry{number}: {generate_body()} "
                f"if ({counter}--) goto retry{number}; }}"
            ),
        ]
        return choose(compound_statements)() if depth and choose([0, 1, 1]) else choose(simple_statements)
