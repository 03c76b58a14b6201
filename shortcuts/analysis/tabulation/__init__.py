"""The findings as tables, and the tables as CSV, LaTeX and text."""
