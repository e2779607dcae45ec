"""C++ is refused by name, and mistakes in OpenCL C are not taken for it."""

import pytest

import clport


def get_error(source):
    with pytest.raises(clport.TranslationError) as raised:
        clport.translate(source, "cl1.2")
    return raised.value.diagnostics[0]


@pytest.mark.parametrize(
    ("source", "construct"),
    [
        ("template <typename T> T twice(T v) { return v + v; }", "a template"),
        ("template <int N> kernel void k(global int *x) { *x = N; }", "a template"),
        ("namespace math { int one() { return 1; } }", "a namespace"),
        ("using namespace cl;", "a namespace"),
        ("using real = float;", "a using declaration"),
        ("class Counter { int count; };", "a class"),
        ("struct A { int a; }; struct B : A { int b; };", "a class"),
        ("struct A { public: int a; };", "a class"),
        ("int f(float v) { return static_cast<int>(v); }", "a named cast"),
        ("typedef struct { int v; } V; V operator+(V a, V b) { return a; }", "an overloaded operator"),
        ("int f(int v) { return cl::abs(v); }", "a qualified name"),
        ("constexpr int size = 4;", "constexpr"),
        ('extern "C" void f(void);', "a linkage specification"),
        ("void swap(int &a, int &b) {}", "a reference"),
        ("void f(global float *x) { const float &first = x[0]; }", "a reference"),
        ("int f(int a, int b = 2) { return a + b; }", "a default argument"),
        ("void f(void) { int g = [&](int v) { return v; }; }", "a lambda"),
    ],
)
def test_cpp_is_named(source, construct):
    error = get_error(source)
    assert (error.code, error.message.split(",")[0]) == ("cpp-source", f"this is C++ ({construct})")


@pytest.mark.parametrize(
    "source",
    [
        "void f(int class, int template) { class = template < 3 int b; }",
        "void f(int a, int b) { a = a & b int c; }",
        "void f(int operator, int a) { a = operator + (1) a; }",
    ],
)
def test_a_missing_semicolon_is_not_cpp(source):
    assert get_error(source).code == "syntax-error"
