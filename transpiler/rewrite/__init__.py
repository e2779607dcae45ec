"""Applies the edits of passes to the author's text, and adds the polyfills that they call."""
