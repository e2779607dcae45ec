"""Compares the front end with Clang: types, overloads, initializers, layouts and constant bytes."""
