"""The total variation of a derivative in one variable, by interval arithmetic."""
