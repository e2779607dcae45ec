"""Semantic analysis of a syntax tree: types, symbols, constant values, built-ins and overload resolution."""
