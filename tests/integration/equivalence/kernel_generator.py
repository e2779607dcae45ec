"""Random kernels that mix literals, macros and -D changes, double, half, images and sub-groups.

All operations are correctly rounded or exact, so a lowered kernel must give the original's bits.
"""

import random
from dataclasses import dataclass, field

from . import sub_group_generator

ARGS = "buf:f4 buf:f8 buf:f2 buf:i4 in2:RGBA/FLOAT out2:RGBA/FLOAT float:2.5"
SIZE = "128 / 64"
HEAD = """\
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
#define SQUARE(x) ((x) * (x))
#define MIX(a, b, t) ((a) + ((b) - (a)) * (t))
#ifndef M_PI
#define M_PI 3.1415927f
#endif
constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
"""
_LITERALS = [
    "0.5",
    "2.0",
    "0.25",
    "1.0",
    "3.0",
    "0.1",
    "0.3",
    "255.0",
    "1e-3",
    "1e9",
    "16777217.0",
    "6.626e-34",
    "1e60",
    "M_PI",
    "M_SQRT2",
    "0x1p-3",
    "0.0",
]
_NON_DOUBLE_LITERALS = ["0.5f", "0.1f", "1.00000005960464478f", "2", "7", "3u"]
_CONDITIONS = (
    "__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__",
    "__SIZEOF_POINTER__ == 4",
    "defined(__clang__)",
    "defined(__AMDGCN__)",
    "defined(__FAST_RELAXED_MATH__)",
    "__has_attribute(overloadable)",
    "__has_builtin(__builtin_expect)",
    "defined(DBL_MAX)",
)
# For each kind of macro: its parameters, its definitions, and what else a host might pass.
_MACROS = {
    "COUNT": ("", ("2", "3", "-5"), ("gain", "4000000000u", "2.5", "1+1")),
    "SCALE": ("", ("0.5", "0.1", "0.1f"), ("0.25", "0.1000000001", "gain", "3")),
    "HOOK": ("(x)", ("(x)", "x", "((x)*0.5)"), ("((x)*(x))", "(-(x))", "((x)+0.1)")),
    "MODE": ("", ("0", "1"), ("2", "gain")),
}
_GUARDED_SIZE = """#ifdef cl_intel_required_subgroup_size
__attribute__((intel_reqd_sub_group_size({})))
#endif"""
_COLLECTIVES = (
    "n = sub_group_reduce_add(n % 1000);",
    "n += sub_group_scan_exclusive_add(n & 15);",
    "x = sub_group_broadcast(x, 5);",
    "y = sub_group_shuffle_xor(y, 3);",
    "if (get_sub_group_id() % 2) n = sub_group_reduce_max(n);",
    "for (int turn = get_sub_group_id() % 3; turn < 3; turn++) n ^= sub_group_scan_inclusive_max(n + turn);",
    "if (n & 1) n += sub_group_ballot_bit_count(sub_group_ballot(x > 0.1));",
)
_BLOCK_SUM = """n = sub_group_reduce_add(n % 1000);
    if (get_sub_group_local_id() == 0) part[get_sub_group_id()] = n;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_sub_group_id() == 0) {
        uint lane = get_sub_group_local_id();
        n = sub_group_reduce_add(lane < get_num_sub_groups() ? part[lane] : 0);
    }
    n = get_local_id(0) ? 1 : n;"""


@dataclass
class Kernel:
    name: str
    text: str = ""
    translation_defines: dict = field(default_factory=dict)
    build_defines: dict = field(default_factory=dict)
    may_be_refused: bool = False
    """Whether a build define differs from the translation's, other than by one int for another."""


def generate_kernel(seed, *, has_doubles):
    """Return the kernel for `seed`. Its macro names end in `_<seed>`. Without `has_doubles`, only literals
    are double.
    """
    return _KernelGenerator(seed, has_doubles).generate_kernel()


class _KernelGenerator:
    def __init__(self, seed, has_doubles):
        self.seed, self.random, self.has_doubles = seed, random.Random(seed), has_doubles
        self.kernel, self.file_scope_text, self.macros = Kernel(f"k{seed}"), [], {}
        self.leaves = ["x", "y", "x", "y", "n", *["d"] * (3 * has_doubles)]

    def generate_kernel(self):
        choice, body, attribute = self.random.choice, [], ""
        body += [self.generate_statement() for _ in range(self.random.randint(2, 4))]
        if (kind := self.random.random()) < 0.2:
            attribute = choice([_GUARDED_SIZE, _GUARDED_SIZE.split("\n")[1]]).format(choice([8, 16]))
            body.insert(self.random.randrange(len(body)), choice(_COLLECTIVES))
            definitions, statement = sub_group_generator.generate_call(self.seed, attribute)
            self.file_scope_text.append(definitions)
            body.append(statement)
        elif kind < 0.25:
            body = ["local int part[8];", *body, _BLOCK_SUM]
        if self.has_doubles:
            body = ["double d = ((global double *)ds)[i];", *body, "((global double *)ds)[i] = d;"]
        lines = "\n    ".join(body)
        self.kernel.text = f"""{"".join(self.file_scope_text)}{attribute}
kernel void {self.kernel.name}(global float *fs, global void *ds, global half *hs, global int *ns,
        read_only image2d_t in, write_only image2d_t out, float gain) {{
    int i = get_global_id(0), n = ns[i];
    float x = fs[i], y = fs[i + 128];
    {lines}
    fs[i] = x; fs[i + 128] = y; ns[i] = n;
}}
"""
        return self.kernel

    def generate_statement(self):
        choice, value = self.random.choice, self.generate_expression
        variable = choice(["x", "y", *["d"] * self.has_doubles])
        pixel = "(int2)(i % 13, i / 13)"
        forms = [
            lambda: f"{variable} = {value(2)};",
            lambda: f"{variable} = {value(1)};",
            lambda: f"{variable} {choice('+-*/')}= {value(1)};",
            lambda: (
                f"if ({value(1)} {choice(['<', '<=', '>', '>=', '=='])} {choice(_LITERALS)}) {variable} += 1;"
            ),
            lambda: (
                f"n = convert_int_sat({choice(['ceil', 'floor', ''])}(n % 4096 * {choice(_LITERALS)})) / 2;"
            ),
            lambda: f"n = (uint)n % (uint)(1e9 + {self.random.randint(1, 99)});",
            lambda: f"x = read_imagef(in, nearest, {pixel}).y * {value(1)};",
            lambda: (
                f"if (i < 91) write_imagef(out, {pixel}, (float4)({value(1)}, y, {choice(_LITERALS)}, 1));"
            ),
            lambda: self.generate_conditional(choice(_CONDITIONS), variable),
            lambda: self.generate_conditional(f"{self.use_macro('MODE')} == 1", variable),
        ]
        if self.has_doubles:
            forms += [
                lambda: f"hs[i] = hs[i + 128] {choice('+-*')} {choice(['hs[i]', '0.1', '0.1h', 'x', 'd'])};",
                lambda: f"d = sqrt(fabs(d)) {choice('+*')} hs[i];",
                self.generate_side_effect,
            ]
        return choice(forms)()

    def generate_conditional(self, condition, variable):
        first, second = (f"{variable} = {self.generate_expression(1)};" for _ in range(2))
        return f"\n#if {condition}\n    {first}\n#else\n    {second}\n#endif"

    def generate_side_effect(self):
        name = f"spill{len(self.file_scope_text)}_{self.seed}"
        self.file_scope_text.append(f"double {name}(double *p) {{ *p *= 0.3; return *p + 1; }}\n")
        return f"d {self.random.choice('+-*')}= {name}(&d);"

    def generate_expression(self, depth):
        choice = self.random.choice
        if not depth:
            pool = choice(
                [self.leaves, self.leaves, self.leaves, _LITERALS, _LITERALS, _NON_DOUBLE_LITERALS, None]
            )
            return choice(pool) if pool else self.use_macro(choice(["COUNT", "SCALE"]))
        left, right, number = (
            self.generate_expression(depth - 1),
            self.generate_expression(depth - 1),
            choice(["x", "y"]),
        )
        forms = [
            lambda: f"({left} {choice('+-*')} {number})",
            lambda: f"({number} {choice('+-*/')} {right})",
            lambda: f"({left} {choice('+-*/')} {choice(_LITERALS)})",
            lambda: f"({choice(_LITERALS)} * {number} {choice('+-')} {right})",
            lambda: f"({number} < 0.1 ? {left} : {right} * 1.0)",
            lambda: f"{choice(['fabs', 'floor', 'rint', '-'])}({left} * {choice(_LITERALS)})",
            lambda: f"(float)({left} * {choice(_LITERALS)})",
            lambda: choice([f"SQUARE({left} + 0.5)", f"MIX({number}, {right}, 0.25)"]),
            lambda: f"({self.use_macro('HOOK')}({number}) * {right})",
        ]
        return choice(forms)()

    def use_macro(self, kind):
        """Return the macro of `kind`, defining it as a default in the file, a translation option, or both."""
        name, (parameters, usual, others) = f"{kind}_{self.seed}", _MACROS[kind]
        if kind not in self.macros:
            value, head = self.macros.setdefault(kind, self.random.choice(usual)), name + parameters
            origin, change = self.random.random(), self.random.random()
            if origin < 0.7:
                self.file_scope_text.append(f"#ifndef {name}\n#define {head} {value}\n#endif\n")
            if origin > 0.5:
                self.kernel.translation_defines[head] = self.kernel.build_defines[head] = value
            if change < 0.04:
                self.kernel.build_defines[head] = self.random.choice(others)
                self.kernel.may_be_refused = True
            elif change < 0.6:
                self.kernel.build_defines[head] = (
                    str(self.random.randint(-9, 9)) if kind == "COUNT" else value
                )
        return name
