"""Generates random type definitions and constants that Clang accepts."""

import random
import re
from dataclasses import dataclass, replace

_INTEGERS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong")
_FLOATS = ("half", "float", "double")
_OTHER_SPELLINGS = ("bool", "size_t", "signed char", "unsigned", "short int", "long unsigned int")
_SMALL_INTEGERS = ("0", "1", "2", "7", "100", "3u", "5l", "'a'", "true", "false", "010", "CHAR_BIT")
_LARGE_INTEGERS = (
    *("255", "40000", "0x7fffffff", "0x80000000", "2147483648", "0xffffffffffffffff", "16777217", "'\\377'"),
    *("'ab'", "'\\xffxyz'", "INT_MIN", "UINT_MAX", "LONG_MAX", "0x1000001000000001"),
)
_FLOAT_LITERALS = ("0.1", "0.5f", "2.5", "1e-3f", "0x1.8p1f", "0.3h", "3.", "M_PI", "M_E_F", "FLT_EPSILON")
_INTEGER_OPERATORS = ("+", "-", "*", "&", "|", "^", "<", ">=", "==", "!=", "&&", "||")
_STRING_PARTS = {
    "a": 1,
    "xyz": 3,
    "\\n": 1,
    "\\0": 1,
    "\\101": 1,
    "\\xfe": 1,
    "\\u00e9": 2,
    "é": 2,
    "\\\\": 1,
}
"""Pieces of string literals, with their lengths in bytes."""
_ENUMERATOR_VALUES = ("1", "-1", "200", "-200", "70000", "3u", "0x80000000", "0x100000000", "-0x100000000")
_PACK_ARGUMENTS = (
    "1",
    "2",
    "4",
    "8",
    "16",
    "",
    "0",
    "push",
    "push, 2",
    "push, a, 1",
    "pop",
    "pop, a",
    "pop, 4",
)
_MAX_SCALAR_COUNT = 40


@dataclass(frozen=True)
class GeneratedType:
    """A type, with what is needed to write an initializer for it."""

    name: str
    """The type specifier. For an array that has no typedef, it is that of the innermost element."""
    element: str = ""
    """The component type of a scalar or vector."""
    width: int = 1
    members: tuple = ()
    """The designator and type of each element or field. An anonymous member has an empty designator."""
    is_union: bool = False
    suffix: str = ""
    """The array declarators that follow a declared name."""
    is_valid_element: bool = True
    """False if its alignment may exceed its size. Clang 16 rejects arrays of such types, and 15
    miscompiles them.
    """

    @property
    def is_array(self):
        return bool(self.members) and self.members[0][0] == "[0]"

    @property
    def is_string(self):
        return (
            self.is_array and self.members[0][1].name in ("char", "uchar") and not self.members[0][1].members
        )

    @property
    def contains_string(self):
        return any(member.is_string or member.contains_string for _, member in self.members)

    @property
    def scalar_count(self):
        return sum(member.scalar_count for _, member in self.members) or 1


def generate_program(seed, declaration_count):
    """Return a program of `declaration_count` declarations, each on its own line."""
    generator = _Generator(random.Random(seed))
    lines = [generator.generate_declaration() for _ in range(declaration_count)]
    return "\n".join(["#pragma OPENCL EXTENSION cl_khr_fp16 : enable", *lines, ""])


def _derive_type(type_, name, attributes):
    """Return `type_` as `name`, with any alignment that the text `attributes` requests."""
    alignments = [int(digits or 16) for digits in re.findall(r"aligned\(?(\d*)", attributes)]
    is_valid_element = type_.width % max(alignments) == 0 if alignments else type_.is_valid_element
    return replace(type_, name=name, suffix="", is_valid_element=is_valid_element)


class _Generator:
    def __init__(self, rng):
        self._rng, self._name_count = rng, 0
        self._types, self._integer_constants = [], []
        self._sized_operands = ["int", "float3"]

    def generate_declaration(self):
        generators = (self._define_typedef, self._define_record, self._define_enum, self._define_constant)
        pragma = f"#pragma pack({self._rng.choice(_PACK_ARGUMENTS)})\n" if self._is_chosen(0.05) else ""
        return pragma + self._rng.choices(generators, (3, 4, 1, 9))[0]()

    def _is_chosen(self, probability):
        return self._rng.random() < probability

    def _create_name(self, prefix):
        self._name_count += 1
        return f"{prefix}{self._name_count}"

    # Types

    def _register_type(self, type_):
        self._sized_operands.append(type_.name)
        if type_.scalar_count <= _MAX_SCALAR_COUNT:
            self._types.append(type_)

    def _choose_type(self):
        """Return an earlier type, a scalar or a vector, or an array of one."""
        rng = self._rng
        if self._types and self._is_chosen(0.45):
            type_ = rng.choice(self._types[-12:])
        elif self._is_chosen(0.1):
            type_ = GeneratedType(rng.choice(_OTHER_SPELLINGS), "int")
        else:
            element, width = (
                rng.choice(("char", *_INTEGERS, *_FLOATS)),
                rng.choice((1, 1, 1, 1, 1, 2, 3, 4, 8)),
            )
            type_ = GeneratedType(f"{element}{width if width > 1 else ''}", element, width)
        while (
            self._is_chosen(0.25) and type_.is_valid_element and type_.scalar_count <= _MAX_SCALAR_COUNT // 2
        ):
            members = tuple((f"[{index}]", type_) for index in range(rng.randint(1, 5)))
            type_ = GeneratedType(type_.name, members=members, suffix=f"[{len(members)}]{type_.suffix}")
        return type_

    def _generate_attributes(self, probability=0.12):
        """Return any number of `aligned` and `packed` attributes."""
        text = ""
        while self._is_chosen(probability):
            alignment = f"aligned({1 << self._rng.randrange(7)})"
            choices = (alignment, alignment, "packed", "packed", "aligned", f"__packed__, {alignment}")
            text += f" __attribute__(({self._rng.choice(choices)}))"
        return text

    def _format_declaration(self, type_, name):
        """Return a declaration of `name`, with attributes in any position."""
        before, between, after = (self._generate_attributes() for _ in range(3))
        specifier = f"__typeof__({type_.name})" if self._is_chosen(0.05) else type_.name
        return f"{before} {specifier}{between} {name}{type_.suffix}{after}"

    def _define_typedef(self):
        type_, name = self._choose_type(), self._create_name("T")
        declaration = self._format_declaration(type_, name)
        self._register_type(_derive_type(type_, name, declaration))
        return f"typedef {declaration};"

    def _generate_record(self, tag, depth=0):
        """Return the specifier that defines a struct or union with `tag`, and its type."""
        keyword, members, body = self._rng.choice(("struct", "struct", "union")), [], ""
        for _ in range(self._rng.randint(1, 4)):
            name = self._create_name("f")
            if depth < 2 and self._is_chosen(0.12):
                name = self._rng.choice((name, ""))
                specifier, type_ = self._generate_record("", depth + 1)
                body += f" {specifier} {name};"
            else:
                type_ = self._choose_type()
                body += f"{' _Alignas(128)' * self._is_chosen(0.01)} {self._format_declaration(type_, name)};"
            members.append((name and f".{name}", type_))
        specifier = (
            f"{keyword}{self._generate_attributes()} {tag} {{{body} }}{self._generate_attributes(0.2)}"
        )
        return specifier, GeneratedType(
            f"{keyword} {tag}", members=tuple(members), is_union=keyword == "union"
        )

    def _define_record(self):
        name = self._create_name("R")
        if self._is_chosen(0.5):
            specifier, type_ = self._generate_record(name)
            keyword = type_.name.split()[0]
            forward_declaration = f"{keyword}{self._generate_attributes(0.5)} {name}; " * self._is_chosen(0.1)
            self._register_type(type_)
            return f"{forward_declaration}{self._generate_attributes()} {specifier};"
        specifier, type_ = self._generate_record("")
        before, after = self._generate_attributes(), self._generate_attributes()
        self._register_type(_derive_type(type_, name, before + after))
        return f"typedef{before} {specifier} {name}{after};"

    def _define_enum(self):
        tag, names = self._create_name("E"), [self._create_name("e") for _ in range(self._rng.randint(1, 4))]
        enumerators = [
            f"{name} = {self._rng.choice((*_ENUMERATOR_VALUES, *names[:index]))}"
            if self._is_chosen(0.5)
            else name
            for index, name in enumerate(names)
        ]
        self._integer_constants += names
        before, after = self._generate_attributes(), self._generate_attributes(0.3)
        self._register_type(_derive_type(GeneratedType("", "int"), f"enum {tag}", before + after))
        return f"enum{before} {tag} {{ {', '.join(enumerators)} }}{after};"

    # Initializers

    def _define_constant(self):
        type_, name = self._choose_type(), self._create_name("c")
        declaration = self._format_declaration(type_, name)
        if type_.suffix and self._is_chosen(0.3):
            declaration = declaration.replace(f"{name}[{len(type_.members)}]", f"{name}[]")
        text = f"constant {declaration} = {self._generate_initializer(type_)};"
        self._sized_operands.append(name)
        if not type_.is_array:
            self._sized_operands += (name + designator for designator, _ in type_.members[:1] if designator)
        if type_.element in _INTEGERS and type_.width == 1:
            self._integer_constants.append(name)
        return text

    def _generate_initializer(self, type_):
        """Return one item that initializes a whole object of `type_`."""
        if not type_.members:
            return self._generate_arithmetic_initializer(type_)
        if type_.is_string and self._is_chosen(0.6):
            string = self._generate_string(len(type_.members))
            return self._rng.choice((string, string, f"{{{string}}}"))
        count = 1 if type_.is_union else self._rng.randint(1, len(type_.members))
        items = [] if self._is_chosen(0.25) else self._generate_items(type_.members[:count])
        while not items or self._is_chosen(0.35):
            items += self._generate_designated_items(type_)
        return f"{{{', '.join(items)}}}"

    def _generate_items(self, members):
        """Return the items that initialize `members` in order, with the braces of some elided."""
        items = []
        for _, member in members:
            items += (
                self._generate_elided_items(member)
                if self._is_chosen(0.3)
                else [self._generate_initializer(member)]
            )
        return items

    def _generate_elided_items(self, type_):
        """Return the items that initialize all of `type_` without its braces. The first has none either."""
        if not type_.members:
            return [self._generate_value(type_)]
        (_, first), *others = type_.members[: 1 if type_.is_union else None]
        return self._generate_elided_items(first) + self._generate_items(others)

    def _generate_designated_items(self, type_):
        """Return an item with designators into `type_`, and items for some of the subobjects after it."""
        designators = ""
        while True:
            index = self._rng.randrange(len(type_.members))
            designator, member = type_.members[index]
            # Clang cannot compile a change to a string that a range has repeated.
            if type_.is_array and not type_.contains_string and self._is_chosen(0.2):
                designator = f"[{self._rng.randint(0, index)} ... {index}]"
            designators += designator
            if designator and not (member.members and self._is_chosen(0.5)):
                break
            type_ = member
        following_count = 0 if type_.is_union else self._rng.randrange(3)
        first, *others = self._generate_items(type_.members[index : index + 1 + following_count])
        return [f"{designators} = {first}", *others]

    def _generate_string(self, max_length):
        """Return adjacent string literals of at most `max_length` bytes."""
        parts = ['""']
        for text, length in self._rng.choices(list(_STRING_PARTS.items()), k=3):
            if length <= max_length:
                parts.append(f'"{text}"')
                max_length -= length
        return " ".join(parts)

    def _generate_arithmetic_initializer(self, type_):
        if self._is_chosen(0.8 if type_.width == 1 else 0.6):
            return self._generate_value(type_)
        return f"{{{self._generate_components(type_)}}}"

    # Constant expressions

    def _generate_value(self, type_):
        """Return an expression that converts to the scalar or vector `type_`."""
        if type_.width == 1 or self._is_chosen(0.4):
            return self._generate_scalar(type_.element)
        name = f"{type_.element}{type_.width}"
        literal = f"({name})({self._generate_components(type_)})"
        scalar = self._generate_scalar(type_.element)
        choices = (f"({name})({scalar})", f"({name})true", f"({name})(true)", f"({name})2", f"-{literal}")
        return self._rng.choice((*choices, literal, literal, f"{literal} * ({type_.element})3"))

    def _generate_components(self, type_):
        """Return scalars and shorter vectors that have as many components as `type_`."""
        parts, remaining_count = [], type_.width
        while remaining_count:
            width = 2 if type_.width > 2 and remaining_count >= 2 and self._is_chosen(0.15) else 1
            scalars = ", ".join(self._generate_scalar(type_.element, 1) for _ in range(width))
            parts.append(f"({type_.element}2)({scalars})" if width == 2 else scalars)
            remaining_count -= width
        return ", ".join(parts)

    def _generate_scalar(self, element, depth=2):
        """Return an expression whose conversion to `element` is defined."""
        if self._is_chosen(0.6 if element in _FLOATS else 0.1):
            return self._generate_float(depth) if element in _FLOATS else self._rng.choice(_FLOAT_LITERALS)
        return self._generate_integer(depth)

    def _generate_float(self, depth):
        rng = self._rng
        if not depth or self._is_chosen(0.4):
            return rng.choice(_FLOAT_LITERALS)
        left = self._generate_float(depth - 1)
        right = rng.choice((self._generate_float(depth - 1), rng.choice(_SMALL_INTEGERS)))
        choices = (f"({left} {rng.choice('+-*')} {right})", f"({right} / {rng.choice(_FLOAT_LITERALS)})")
        return rng.choice(
            (*choices, f"(-{left})", f"({rng.choice(_FLOATS)}){left}", f"({left} > 1 ? {left} : {right})")
        )

    def _generate_integer(self, depth):
        rng = self._rng
        if not depth or self._is_chosen(0.45):
            trait = f"{rng.choice(('sizeof', '__alignof__'))}({rng.choice(self._sized_operands[-12:])})"
            constant = rng.choice(self._integer_constants[-12:] or ["vec_step(int3)"])
            return rng.choice((rng.choice(_SMALL_INTEGERS), rng.choice(_LARGE_INTEGERS), trait, constant))
        left, right = self._generate_integer(depth - 1), self._generate_integer(depth - 1)
        choices = (
            *[f"({left} {rng.choice(_INTEGER_OPERATORS)} {right})"] * 3,
            f"({left} {rng.choice(('/', '%', '<<', '>>'))} {rng.choice((3, 7, 31, 35, 70))})",
            f"({rng.choice('+-~!')}{left})",
            f"({rng.choice((*_INTEGERS, 'bool'))}){left}",
            f"({rng.choice(_SMALL_INTEGERS)} ? {left} : {right})",
        )
        return rng.choice(choices)
