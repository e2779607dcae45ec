"""Mutation testing: mutate lowered outputs, and count the changes in behaviour that verification detects."""
