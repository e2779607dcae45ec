"""The stages of a run over many files: translation, checking, verification and tuning."""
