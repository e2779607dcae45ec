"""The syntactic front end: source files, tokens, the preprocessor and the parser."""
