"""Gives random kernels macros and declarations that are named like the identifiers that lowering inserts."""

import random
import re

from clport.semantics import builtins
from clport.syntax.keywords import SOFT_KEYWORDS, TERMINALS
from clport.syntax.standard_macros import STANDARD_MACROS

_NON_CODE = re.compile(r'//.*|/\*(?s:.*?)\*/|^#.*|".*"', re.MULTILINE)
_IDENTIFIER = re.compile(r"\b[A-Za-z]\w*")
_UNDECLARABLE = {*TERMINALS, *SOFT_KEYWORDS, *STANDARD_MACROS, "half", "bool", "true", "false", "defined"}
_UNDECLARABLE |= {"if", "else", "for", "while", "do", "switch", "case", "default", "break", "continue"}
_UNDECLARABLE |= {"return", "goto", "enum", "image2d_t"}
_FIRST_STATEMENT = "    int i = get_global_id(0)"
_OVERLOAD = "__attribute__((overloadable)) int @(int a, int b, int c, int d, int e) { return a - e; }\n"
# For each kind: the text before the kernel, a declaration in its body, and an `int` that uses the name `@`.
_FILE_SCOPE_KINDS = (
    ("#undef @\n#define @ 3\n", "", "@"),
    ("#undef @\n#define @(...) 5\n", "", "@(1, 2)"),
    ("#undef @\n#define @(a, b, c) ((a) + (b) * (c))\n", "", "0"),
    ("#undef @\n#define @ 3\n#if @ == 3\n#define IS_SET_@ 1\n#endif\n", "", "IS_SET_@"),
)
_LOCAL_KINDS = (
    ("", "int @ = get_global_id(0) & 7;", "@"),
    ("", "typedef short @;", "sizeof(@)"),
    ("", "enum { @ = 9 };", "@"),
)


def find_identifiers(text):
    return set(_IDENTIFIER.findall(text))


def add_author_names(batch, source, lowered):
    """Add macros and declarations to the kernels of `batch`, and use each in the kernel's result.

    The names are those that `lowered`, the translation of `source`, has and `source` lacks. Half are drawn
    from the lowered kernels, and half from the far more numerous ones of the polyfills.
    """
    rng, used_names = random.Random(batch[0].name), find_identifiers(source) | _UNDECLARABLE
    pools = [
        {
            name
            for name in find_identifiers(_NON_CODE.sub("", text)) - used_names
            if not name.startswith("CLPORT_")
        }
        for text in lowered.split("#line ", 1)
    ]
    for kernel in batch:
        # A name is used once in a batch, as the kernels share their file scope.
        for pool in filter(None, pools):
            name = rng.choice(sorted(pool))
            for other_pool in pools:
                other_pool.discard(name)
            _add_name(kernel, name, rng)


def _add_name(kernel, name, rng):
    """Declare or define `name` in or before `kernel`, and add its value to the kernel's integer result."""
    kinds = [*_FILE_SCOPE_KINDS, *_LOCAL_KINDS, *_LOCAL_KINDS]
    # An option would also apply to the compiler's own header, which defines `as_*` as macros.
    is_standard = builtins.get_min_version(name) is not None or name in builtins.get_predeclared_symbols()
    if not is_standard:
        kinds.append(None)
    if not name.startswith("as_") and name not in builtins.get_predeclared_symbols():
        kinds += [(_OVERLOAD, "", "@(8, 0, 0, 0, 2)")] * 2
    if (kind := rng.choice(kinds)) is None:
        kernel.translation_defines[name] = kernel.build_defines[name] = "4"
    head, declaration, value = (text.replace("@", name) for text in kind or ("", "", "@"))
    body = kernel.text.replace(_FIRST_STATEMENT, f"    {declaration}\n{_FIRST_STATEMENT}", 1)
    kernel.text = f"{head}{body.removesuffix('}\n')}    ns[i] ^= {value};\n}}\n"
