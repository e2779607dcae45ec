"""What lowered double and half cost beside native double and float."""
