"""Generates seeded random kernels that mix double, half, float, integers, vectors and macros.

They contain only exactly specified operations in a defined order, so results can be compared bit for bit.
"""

import random

FLOAT_TYPES = ("double", "half", "float")
ELEMENT_TYPES = (*FLOAT_TYPES, "int", "uchar", "long")
WIDTHS = (1, 1, 2, 3, 4)
MASK_TYPES = {"double": "long", "half": "short", "float": "int"}
LITERALS = ("0.1", "1.5", "3.0", "0.001", "2.75", "0.0", "100.3", "0x1.8p-3")
SUFFIXES = {"double": "", "half": "h", "float": "f"}
PREAMBLE = """\
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL FP_CONTRACT OFF
#define ADD(a, b) ((a) + (b))
#define SQUARE(a) ((a) * (a))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define APPLY(op, a, b) (a op b)
#define VECTOR(element, width) element##width
#define THIRD (1.0 / 3)
typedef double real;
"""
ELEMENTS_PER_WORK_ITEM = 4


def format_vector_type(element, width):
    return f"{element}{width if width > 1 else ''}"


class KernelGenerator:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def choose(self, *choices):
        return self.random.choice(choices)

    def generate_lvalue(self, element, width):
        """Return a variable, an array element or a swizzle with `width` components of type `element`."""
        if width == 1 and self.choose(True, False):
            return self.choose(f"{element}_a", f"{element}_b[{self.choose(0, 1)}]")
        return f"{element}_v.{''.join(self.random.sample('xyzw', width))}"

    def generate_literal(self, element):
        if element not in FLOAT_TYPES:
            return f"({element}){self.random.randrange(1, 100)}"
        return self.choose(*LITERALS) + SUFFIXES[element]

    def generate_type_name(self, element, width):
        if width > 1 and self.choose(True, False):
            return f"VECTOR({element}, {width})"
        return "real" if (element, width) == ("double", 1) else format_vector_type(element, width)

    def generate_convertible_operand(self, element, width, depth):
        """Return an operand that converts implicitly to the type with `width` components of type
        `element`.
        """
        lower_rank_types = {
            "double": ELEMENT_TYPES,
            "float": ("float", "half", "int"),
            "half": ("half", "uchar"),
        }[element]
        if self.choose(True, False):
            return self.generate_expression(element, width, depth)
        return self.generate_expression(self.choose(*lower_rank_types), 1, depth)

    def generate_condition(self, element, width, depth):
        left, right = (
            self.generate_expression(element, width, depth),
            self.generate_expression(element, width, depth),
        )
        compared = f"({left} {self.choose('<', '<=', '>', '>=', '==', '!=')} {right})"
        return self.choose(
            compared, compared, f"isless({left}, {right})", f"(!{left})", f"({left} && {right})"
        )

    def generate_conversion(self, element, width, depth):
        source = self.choose(*ELEMENT_TYPES)
        operand = self.generate_expression(source, width, depth)
        mode = self.choose("", "_rte", "_rtz", "_rtp", "_rtn")
        if element not in FLOAT_TYPES:
            return f"convert_{format_vector_type(element, width)}_sat{mode}({operand})"
        if width == 1 and self.choose(True, False):
            return f"(({self.generate_type_name(element, 1)}){operand})"
        return f"convert_{format_vector_type(element, width)}{mode}({operand})"

    def generate_expression(self, element, width, depth):
        if depth == 0:
            if width == 1 and self.random.random() < 0.3:
                return (
                    "THIRD"
                    if element == "double" and self.random.random() < 0.2
                    else self.generate_literal(element)
                )
            return self.generate_lvalue(element, width)
        if element not in FLOAT_TYPES:
            return self.generate_conversion(element, width, depth - 1)
        depth -= 1

        def operand():
            return self.generate_expression(element, width, depth)

        def convertible():
            return self.generate_convertible_operand(element, width, depth)

        # Float's quotients and roots are not correctly rounded.
        operator = self.choose(*"+-*" + "/" * (element != "float"))
        function = self.choose("fabs", "floor", "ceil", "rint", "trunc", *["sqrt"] * (element != "float"))
        components = ", ".join(self.generate_expression(element, 1, 0) for _ in range(width))
        as_bits = f"as_{format_vector_type(MASK_TYPES[element], width)}"
        generators = [
            lambda: f"({operand()} {operator} {convertible()})",
            lambda: f"({convertible()} {operator} {operand()})",
            lambda: f"APPLY({operator}, {operand()}, {convertible()})",
            lambda: f"ADD({operand()}, {convertible()})",
            lambda: f"SQUARE({operand()})",
            lambda: f"LARGER({operand()}, {operand()})",
            lambda: f"({self.choose('-', '+')} {operand()})",
            lambda: f"{function}({operand()})",
            lambda: f"fma({operand()}, {operand()}, {operand()})",
            lambda: f"({self.generate_condition(element, width, depth)} ? {operand()} : {operand()})",
            lambda: (
                f"({self.generate_expression(self.choose('double', 'half'), 1, depth)} != 0"
                f" ? {operand()} : {operand()})"
            ),
            lambda: f"(({self.generate_type_name(element, width)})({components}))",
            lambda: (
                f"as_{format_vector_type(element, width)}({as_bits}({self.generate_lvalue(element, width)}))"
            ),
            lambda: self.generate_conversion(element, width, depth),
        ]
        return self.choose(*generators)()

    def generate_statement(self):
        element, width = self.choose("double", "double", "half", "half", "float"), self.choose(*WIDTHS)
        lvalue = self.generate_lvalue(element, width)
        if width == 1 and self.random.random() < 0.2:
            return self.choose(
                f"{lvalue}++;", f"--{lvalue};", f"if ({self.generate_expression(element, 1, 1)}) {lvalue}--;"
            )
        value = self.generate_expression(
            self.choose(*ELEMENT_TYPES) if width == 1 else element, width, self.choose(1, 2, 2)
        )
        return f"{lvalue} {self.choose('=', '=', '+=', '-=', '*=')} {value};"

    def generate_kernel(self, name):
        parameters = ", ".join(f"global {element} *{element}s" for element in ELEMENT_TYPES)
        lines = ["size_t i = get_global_id(0);"]
        for element in ELEMENT_TYPES:
            lines.append(f"{element}4 {element}_v = vload4(i, {element}s);")
            lines.append(f"{element} {element}_a = {element}_v.w, {element}_b[2] = {{{element}_v.y, 2}};")
        lines += [self.generate_statement() for _ in range(6)]
        for element in FLOAT_TYPES:
            lines.append(f"{element}_v.xy += ({element}2)({element}_a, {element}_b[0] - {element}_b[1]);")
            lines.append(f"vstore4({element}_v, i, {element}s);")
        body = "".join(f"    {line}\n" for line in lines)
        return f"kernel void {name}({parameters}) {{\n{body}}}\n"


def generate_program(seeds):
    """Return a kernel `k<seed>` for each of `seeds`, which takes a buffer of each type and writes the float
    ones.
    """
    return PREAMBLE + "".join(KernelGenerator(seed).generate_kernel(f"k{seed}") for seed in seeds)
