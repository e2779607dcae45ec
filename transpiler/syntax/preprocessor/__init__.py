"""The C preprocessor, which records where each token was spelled."""
