"""Bounds on the input, far above real code, that keep time and memory finite."""

MAX_FILE_BYTES = 16 * 2**20
MAX_TOKENS = 2_000_000
"""The limit for one source. Tokens read from files and tokens produced by macros count separately."""
MAX_TOKEN_LENGTH = 2**20
MAX_BRACKET_DEPTH = 1_000
MAX_TREE_DEPTH = 20_000
"""Reached by chains without brackets: `else if`, `a + b + ...`, `case` after `case`."""
MAX_MACRO_DEPTH = 1_000
MAX_INCLUDE_DEPTH = 200
MAX_INCLUDES = 10_000
MAX_ERRORS = 20
