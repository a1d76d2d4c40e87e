"""Files to validated tables, and back."""
