"""The checker gives each expression the type, size and value that Clang gives it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clport.diagnostics import TranslationError
from clport.model.options import Options
from clport.semantics import builtins, types
from clport.syntax import tree
from clport.syntax.standard_macros import STANDARD_MACROS
from clport.targets import resolve_target
from clport.translation import analyze_source
from tests.support.clang import run_clang

PRAGMAS = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
VARIABLES = (
    "char c, uchar uc, short s, int i, uint u, long l, size_t z, half h, float f, double d, bool b, "
    "char4 c4, "
    "int2 i2, int4 i4, uint4 u4, float2 f2, float3 f3, float4 f4, double4 d4, global float *p, "
    "global int *ip, "
    "global half *hp, read_only image2d_t flat, read_only image3d_t deep, sampler_t sampler"
)


def analyze_for_full_target(source):
    return analyze_source(source, Options(resolve_target(["full"])))


def assert_clang_agrees(source, conditions):
    """Assert that Clang finds each of `conditions` true in the open function body that ends `source`."""
    assertions = "".join(f'_Static_assert({condition}, "");\n' for condition in conditions)
    result = run_clang("-fsyntax-only", "-w", "-cl-std=CL2.0", source=f"{PRAGMAS}{source}\n{assertions}}}")
    assert result.returncode == 0, result.stderr


def assert_types_match_clang(expression_list):
    expressions = expression_list.split("; ")
    head = f"void test({VARIABLES}) {{"
    analysis = analyze_for_full_target(head + "".join(f"{expression};" for expression in expressions) + "}")
    statements = analysis.functions[0].definition.body.items
    actual_types = [analysis.types[statement.expression] for statement in statements]
    pairs = zip(expressions, actual_types, strict=True)
    assert_clang_agrees(head, [f"__builtin_types_compatible_p(__typeof__(({e})), {t})" for e, t in pairs])


def test_operator_result_types_match_clang():
    assert_types_match_clang(
        "c + c; uc << l; -uc; i + u; u + l; z * i; p - p; h * i; h + f; f * 2.0; f4 * 2; 2 * c4.x; "
        "c4 + c4; c4 << i; f4 < f4; d4 == 1.0; !c4; !f; f && i; c4 && c4; b + b; i ? f : i; i ? f4 : 0; "
        "i4 ? f4 : f; i4 ? 1.f : 2.f; f4.xy; f4.s012; f3.hi; f4.even.y; (float4)(f2, f, 1).zw; (float4)f; "
        "(f, i); c += 1; i++; p[i]; i[p]; *p; &p[1]; p + 1; sizeof f; vec_step(f3); 'a'; 2147483648; "
        "0x80000000; 1ul; 1.h; 0x1p3f; ({ i;f;})"
    )


def test_builtin_result_types_match_clang():
    assert_types_match_clang(
        "min(c, c); min(i4, i); clamp(f4, 0.0f, 1.0f); fmax(f4, 0); pow(f, 2); pow(f4, f); abs(c4); "
        "mad24(i, i, i); upsample(c, uc); dot(f3, f3); isnan(d4); isnan(d); select(f4, f4, u4); "
        "shuffle(f2, u4); ilogb(f4); frexp(f, ip); convert_uchar4_sat_rte(f4); as_int2(d); vload3(0, p); "
        "vload_half4(0, hp); step(f, f4); atomic_add(ip, u); read_imageui(flat, sampler, i2); "
        "get_image_dim(deep); get_global_id(0); nan(u); work_group_reduce_add(l); any(c4); "
        "mix(f4, f4, 0.5f); min(z, z); sqrt(h); ldexp(f4, 2)"
    )


def test_every_listed_overload_exists_in_clang():
    """Groups that Clang lacks, wholly or in part, are excluded."""
    absent = {
        "bit-operation",
        "integer-dot",
        "clock",
        "printf",
        "address-space",
        "image-msaa",
        "image-mipmap",
    }
    absent |= {"sub-group", "work-group", "c11-atomic", "atomic"}
    lines = []
    for name in builtins.get_listed_names():
        for overload in builtins.get_overloads(name)[::5] if not builtins.get_extensions(name) else ():
            if overload.group not in absent and builtins.ANY_IMAGE not in overload.type.parameters:
                lines.append(_generate_caller(len(lines), overload))
    result = run_clang("-fsyntax-only", "-w", "-cl-std=CL2.0", source=PRAGMAS + "\n".join(lines))
    assert len(lines) > 800
    assert result.returncode == 0, result.stderr


def test_amds_and_arms_overloads_exist_in_clangs_header():
    names = [name for name in builtins.get_listed_names() if name.startswith(("amd_", "arm_"))]
    overloads = [overload for name in names for overload in builtins.get_overloads(name)]
    defines = {f"-D{overload.extension}" for overload in overloads}
    source = "\n".join(_generate_caller(number, overload) for number, overload in enumerate(overloads))
    result = run_clang("-fsyntax-only", "-cl-no-stdinc", "-include", "opencl-c.h", *defines, source=source)
    assert len(overloads) > 100
    assert result.returncode == 0, result.stderr


def _generate_caller(number, overload):
    """Return a function that calls `overload` and statically asserts its result type."""

    def format_parameter(index, type_):
        if isinstance(type_, types.Image):
            type_ = types.Image(type_.shape, "write_only" if overload.group == "image-write" else "read_only")
        if isinstance(type_, types.Pointer) and overload.name.startswith(("async", "prefetch")):
            is_local = index == 0 and overload.name != "prefetch"
            type_ = types.Pointer(type_.target, types.Space.LOCAL if is_local else types.Space.GLOBAL)
        return types.format_declaration(type_, f"a{index}")

    parameters = overload.type.parameters
    call = f"{overload.name}({', '.join(f'a{index}' for index in range(len(parameters)))})"
    assertion = (
        f'_Static_assert(__builtin_types_compatible_p(__typeof__({call}), {overload.type.result}), "");'
    )
    return f"void f{number}({', '.join(map(format_parameter, range(9), parameters))}) {{ {assertion} }}"


@pytest.mark.parametrize("call", ["min(i, u)", "pow(2.0, f)", "sqrt(i)", "max(c, i)", "clamp(z, 0, 9)"])
def test_a_call_is_marked_ambiguous_exactly_if_clang_finds_it_so(call):
    source = f"{PRAGMAS}void test({VARIABLES}) {{ {call}; }}"
    ((_, builtin),) = analyze_for_full_target(source).get_builtin_calls()
    assert builtin.is_ambiguous == (
        "ambiguous" in run_clang("-fsyntax-only", "-cl-std=CL2.0", source=source).stderr
    )


def assert_values_match_clang(declarations, expressions):
    head = f"{declarations} void test() {{"
    analysis = analyze_for_full_target(head + "".join(f"{expression};" for expression in expressions) + "}")
    values = [
        analysis.evaluate_scalar(item.expression) for item in analysis.functions[-1].definition.body.items
    ]
    literals = [f"(long){value % 2**64}ul" for value in values]
    assert_clang_agrees(head, [f"(long)({e}) == {v}" for e, v in zip(expressions, literals, strict=True)])


def test_sizes_and_offsets_match_clang():
    declarations = """
        typedef struct { char c; float3 v; short s[3]; } Padded;
        struct __attribute__((packed)) Packed { char c; int i; };
        typedef struct { char c; int i __attribute__((aligned(32))); } __attribute__((aligned(64))) Aligned;
        typedef union { char c[5]; int i; } Either;
        typedef struct { int a; struct { char b; long c; }; } Nested;
        typedef float Wide __attribute__((ext_vector_type(8)));
        constant int listed[] = {1, 2, [7] = 3, 4};
        constant int rows[][2] = {1, 2, 3, {4}, {5}};
        constant Padded padded[] = {1, (float3)(0), 1, 2, 3, 4};
        constant char text[] = "a\\n" "bc", braced[] = {"abc"};
        enum { A = 3, B, C = B * 2 };
    """
    measured = (
        "Padded; struct Packed; Aligned; Either; Nested; Wide; listed; rows; padded; text; braced; int (*)[3]"
    )
    sizes = [f"sizeof({operand})" for operand in measured.split("; ")]
    assert_values_match_clang(
        declarations, [*sizes, "__builtin_offsetof(Nested, c)", "_Alignof(Aligned)", "C"]
    )


def test_sizes_of_packed_structs_and_enums_match_clang():
    declarations = """
        #pragma pack(push, 2)
        struct Two { char c; int4 v; };
        #pragma pack(1)
        struct One { char c; struct Two two; long l; };
        #pragma pack(pop)
        struct Loose { char c; int i; };
        _Pragma("pack(4)") struct Four { char c; long l; }; _Pragma("pack()")
        struct Reset { char c; long l; };
        enum __attribute__((packed)) Small { LOW = -128, HIGH = 127 };
        typedef enum { WORD = 256 } __attribute__((packed)) Word;
        enum Wide { FAR = 1L << 40 };
        constant char text[] = "Größe\\xff";
        constant int table[3] = {1};
        extern constant int table[];
    """
    measured = "struct Two; struct One; struct Loose; struct Four; struct Reset; enum Small; Word; enum Wide"
    assert_values_match_clang(
        declarations, [f"sizeof({operand})" for operand in [*measured.split("; "), "text", "table"]]
    )


def test_standard_macro_values_match_clang():
    names = [name for name, (_, value) in STANDARD_MACROS.items() if isinstance(value, int)]
    assert_values_match_clang("", [name for name in names if name not in ("NULL", "CLK_UNORM_INT_101010_2")])


OPERATORS = st.sampled_from(
    ["+", "-", "*", "&", "|", "^", "<<", ">>", "<", "<=", "==", "!=", "&&", "||", "?1:", "?0u:"]
)
constants = st.recursive(
    st.sampled_from(
        ["1", "7u", "255", "3L", "0xffffffff", "'\\xff'", "sizeof(int3)", "(char)200", "(int)2.9f"]
    ),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, OPERATORS, inner),
        st.builds("({} {})".format, st.sampled_from(["-", "~", "!", "(ushort)", ""]), inner),
        st.builds("{} {} 3".format, inner, st.sampled_from("/%")),
    ),
)


@given(st.lists(constants, min_size=4, max_size=8))
def test_random_integer_expressions_match_clang(expressions):
    assert_values_match_clang("", expressions)


VALID_SOURCES = {
    "kernel after void": "void kernel k(global int *x) {}",
    "braced vectors": (
        "void f() { float4 v = {1, 2, 3, 4}; int2 w[2] = {{1, 2}, 3, 4}; float4 u = (float4){v.xy, v.zw}; }"
    ),
    "attributes": (
        "__attribute__((vec_type_hint(float4))) kernel __attribute__((reqd_work_group_size(2 * 4, 1, "
        "1))) void k("
        "global int *__attribute__((aligned(16))) x __attribute__((unused))) { int a "
        "__attribute__((aligned(16))) = 1;"
        "__attribute__((opencl_unroll_hint(2))) for (;;) {} } int g(void) __attribute__((const, "
        "always_inline));"
    ),
    "pointers to arrays": (
        "int f(global const uchar (*const t)[6], int (*)[2][3]); "
        "int g(global int (*t)[6]) { return t[1][2]; }"
    ),
    "compound literals": (
        "typedef struct { int a, b; } P; int f() { return (P){.b = 1}.b + (int[]){1, 2}[1]; }"
    ),
    "shadowed typedefs": (
        "typedef int T; int f(T T) { return T * 2; } struct S { T T; T u; };"
        "int g() { { int T = 1, U = T * 2; T++; } for (int T = 0; T < 2; T++) if (T) T--; else T++;"
        "T x = 1; { enum { T = 2 }; x = T * x; } T y; { typedef float T; T z; } return (T)x; }"
    ),
    "unrolling": '#define U _Pragma("unroll")\nvoid f() {\n#pragma unroll 4\nfor (;;) U for (;;) {} }',
    "assembly": (
        'int f(int a) { int r; __asm__ volatile("mov %1, %0" : "=r"(r) : "r"(a) : "memory"); return r; }'
    ),
    "overloads": (
        "#define O __attribute__((overloadable))\nfloat O g(float x) { return x; "
        "} int2 O g(int2 x) { return x; }"
        "int f() { return g((int2)(1)).y + g(1.f); }"
    ),
    "names that later became keywords": (
        "int f(int typeof, int pipe) { int asm = typeof * pipe, queue_t = 1; return asm; }"
    ),
    "labels and ranges": "void f(int x) { switch (x) { case 1 ... 3: case 4: goto end; default: ; } end: ; }",
    "GNU forms": "int f(int x) { __typeof__(x) y = x ?: 2; return __extension__ ({ int z = y; z; }); };",
    "implicit int": "static twice(const n) { const m = 2; return n * m; }",
    "an attribute after a comma": "void f() { int a, __attribute__((aligned(16))) b = 1, c; }",
    "fields named like types": "typedef int T; struct __attribute__((packed)) { int T, uint; T a; uint b; };",
    "C's own macros": '#ident "k"\nconstant char t[] = __DATE__ __TIME__, c = !__STDC_VERSION__;',
    "an apostrophe in skipped text": "#if 0\ndon't /* open a comment\n#endif\nvoid f() {}",
    "digraphs": "void f() <% int a<:2:>; %>",
    "nothing": "// only a comment",
}


@pytest.mark.parametrize("name", VALID_SOURCES)
def test_source_that_clang_accepts_is_fully_typed(name):
    assert run_clang("-fsyntax-only", "-w", "-cl-std=CL1.2", source=VALID_SOURCES[name]).stderr == ""
    analysis = analyze_for_full_target(VALID_SOURCES[name])
    assert types.UNKNOWN not in analysis.types.values()
    assert all(node in analysis.types for node in analysis.get_nodes(tree.Binary))


@pytest.mark.parametrize(
    ("code", "diagnostic", "hint"),
    [
        ("x[get_globl_id(0)] = 1;", "undeclared-name", "did you mean get_global_id?"),
        ("int count = 1; x[0] = cuont;", "undeclared-name", "did you mean count?"),
        ("flaot4 v;", "undeclared-name", "did you mean float4?"),
        ("const flaot4 v;", "undeclared-name", "did you mean float4?"),
        ("global flaot4 *v;", "undeclared-name", "did you mean float4?"),
        ("x[0] = ((global flaot4 *)x)->y;", "undeclared-name", "did you mean float4?"),
        ("x[0] = RADIUS;", "undeclared-name", "-D RADIUS"),
        ("struct { int width; } s; s.widht = 1;", "unknown-member", "did you mean width?"),
        ("float4 v = (int4)(1);", "type-mismatch", "convert_float4"),
        ("float4 v = (float4)(1, 2, 3);", "type-mismatch", "give 4"),
        ("if ((int2)(1)) return;", "type-mismatch", "any()"),
        ("x[0] = clamp(1, 2);", "no-overload", "clamp(int, int, int)"),
        ("x[0] = 1 x[1] = 2;", "syntax-error", "';'"),
        ("x[0] = (1 + 2;", "syntax-error", "')'"),
        ("if (x) {", "syntax-error", "'}'"),
        ('x[0] = "a\\"b;', "syntax-error", 'close it with "'),
        ("x[0] = 1f;", "syntax-error", "1.0f"),
        ("void (^b)(void) = ^{};", "unsupported-construct", "function"),
        ("goto nowhere;", "undeclared-name", "add it"),
    ],
)
def test_invalid_code_gets_one_error_with_a_hint(code, diagnostic, hint):
    source = f"kernel void k(global int *x) {{\n{code}\n}}"
    assert run_clang("-fsyntax-only", "-cl-std=CL1.2", source=source).returncode != 0
    with pytest.raises(TranslationError) as caught:
        analyze_for_full_target(source)
    (error,) = caught.value.diagnostics
    assert (error.code, hint in error.hint) == (diagnostic, True), error


def test_an_error_shows_the_source_line_and_the_macro_expansion():
    with pytest.raises(TranslationError) as caught:
        analyze_for_full_target(
            "#define AT(d) get_globl_id(d)\nkernel void k(global int *x) {\n\tx[AT(0)] = 1;\n}"
        )
    assert str(caught.value).splitlines() == [
        "kernel.cl:3:4: error[undeclared-name]: there is no function 'get_globl_id'",
        "    3 | \tx[AT(0)] = 1;",
        "      | \t  ^~",
        "kernel.cl:1:15: note: expanded from the macro 'AT'",
        "    1 | #define AT(d) get_globl_id(d)",
        "      |               ^~~~~~~~~~~~",
        "      = hint: did you mean get_global_id?",
    ]


@pytest.mark.parametrize(
    ("pointer", "is_own"),
    [("global ulong", True), ("global long", True), ("local long", False), ("global int", False)],
)
def test_own_atomic_replaces_the_builtins_of_its_width_and_space(pointer, is_own):
    analysis = analyze_for_full_target(
        "__attribute__((overloadable)) ulong atom_add(volatile global ulong *p, ulong v);"
        f"void test({pointer} *p) {{ atom_add(p, *p); }}"
    )
    assert (list(analysis.callees.values()) == analysis.functions[:1]) == is_own
