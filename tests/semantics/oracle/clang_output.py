"""Parses Clang's outputs: the text dump of a syntax tree, and the data symbols of an object file."""

import re
import struct
from dataclasses import dataclass, field

_NODE = re.compile(r"([|` -]*)(?:array_filler: )?(\w+|<<<NULL>>>):? ?(0x[0-9a-f]+)?(.*)")
_RANGE = re.compile(r" <((?:<[^>]*>|[^<>])*)>")
_LINE_NUMBER = re.compile(r"(?:line|<stdin>|\.h|<built-in>|<scratch space>):(\d+):\d+")
_TYPE = re.compile(r"'([^']*)'(?::'([^']*)')?")
_ELF_SYMBOL_TABLE, _ELF_NO_BITS, _ELF_OBJECT = 2, 8, 1


@dataclass(eq=False)
class ClangNode:
    """A node of Clang's syntax tree. The source has one token on each line, so lines give token indices."""

    kind: str
    address: str
    text: str
    """The rest of the node's line, after its source range."""
    is_filler: bool
    first: int = -1
    last: int = -1
    children: list["ClangNode"] = field(default_factory=list)

    @property
    def type_text(self):
        """The node's type, with the outermost typedef resolved."""
        match = _TYPE.search(self.text)
        return match[2] or match[1]


def parse_dump(dump):
    """Return the root of the tree in `dump`, which is the output of `-ast-dump`."""
    ancestors, token_index = [], -1
    for line in dump.splitlines():
        indent, kind, address, text = _NODE.match(line).groups()
        node = ClangNode(kind, address, text, is_filler=line.startswith("array_filler", len(indent)))
        if address and (source_range := _RANGE.search(text)):
            node.text = text[source_range.end() :]
            # A location omits its line number if that equals the one printed last.
            bounds = []
            for location in (*source_range[1].split(", "), node.text.lstrip().partition(" ")[0]):
                if match := _LINE_NUMBER.search(location):
                    token_index = int(match[1]) - 1
                bounds.append(-1 if "invalid" in location else token_index)
            node.first, node.last = bounds[0], bounds[-2]
        del ancestors[len(indent) // 2 :]
        if ancestors:
            ancestors[-1].children.append(node)
        ancestors.append(node)
    return ancestors[0]


def read_data_symbols(elf):
    """Return the bytes of each data symbol in `elf`, a 64-bit little-endian object file, by name."""
    table_offset, section_count = struct.unpack_from("<Q12xH", elf, 0x28)
    sections = [
        struct.unpack_from("<4xI16xQQI", elf, table_offset + 64 * index) for index in range(section_count)
    ]
    _, table_start, table_size, names_index = next(
        entry for entry in sections if entry[0] == _ELF_SYMBOL_TABLE
    )
    symbols = {}
    for entry in struct.iter_unpack("<IBxHQQ", elf[table_start : table_start + table_size]):
        name_offset, flags, section_index, offset, size = entry
        if flags & 0xF == _ELF_OBJECT and section_index < section_count:
            section_type, section_start, *_ = sections[section_index]
            name_start, start = sections[names_index][1] + name_offset, section_start + offset
            name = elf[name_start : elf.index(0, name_start)].decode()
            symbols[name] = bytes(size) if section_type == _ELF_NO_BITS else elf[start : start + size]
    return symbols
