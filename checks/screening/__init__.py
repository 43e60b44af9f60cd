"""Which tests a patch adds or edits, and what their screening means for its check."""
