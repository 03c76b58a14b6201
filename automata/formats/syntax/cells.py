"""Text that a spreadsheet shows as text."""


def safe_cell(text: str) -> str:
    """`text`, behind an apostrophe if a spreadsheet would take it for a formula.

    >>> safe_cell("=1+1"), safe_cell("q0")
    ("'=1+1", 'q0')
    """
    risky = text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if risky else text
