"""The LALR parser, which builds a syntax tree from preprocessed tokens."""
