"""The tokenizers of build options agree with one table of cases."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clport.glue.library import amalgamate_c_library
from clport.model.option_tokens import quote_option, tokenize_options
from tests.support import hosts

PRINT_TOKENS = r"""
int main(int argc, char **argv)
{
    clport_span token = {argv[argc - 1], argv[argc - 1]};
    while (clport_read_next_token(&token)) {
        clport_text text = CLPORT_EMPTY_TEXT;
        clport_append_unquoted(&text, token);
        printf("%.*s\n", (int)text.length, text.length ? text.data : "");
        clport_clear_text(&text);
    }
    return 0;
}
"""
CASES = json.loads(Path(__file__).with_name("build_option_cases.json").read_text())
parametrize_cases = pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])


@parametrize_cases
def test_python_tokenizer_matches_table(case):
    assert tokenize_options(case["text"]) == case["tokens"]


@pytest.fixture(scope="module")
def c_tokenizer(tmp_path_factory):
    """A program that prints each token of its argument on a line."""
    source = tmp_path_factory.mktemp("tokenizer") / "tokenizer.c"
    source.write_text(amalgamate_c_library() + PRINT_TOKENS)
    return hosts.build_program(source.with_suffix(""), source)


@parametrize_cases
def test_c_tokenizer_matches_table(c_tokenizer, case):
    assert hosts.run_command(c_tokenizer, case["text"]).splitlines() == case["tokens"]


@given(st.lists(st.text("a \t\"'\\")))
def test_quoted_tokens_round_trip(tokens):
    assert tokenize_options(" ".join(map(quote_option, tokens))) == tokens
