"""From a file to an automaton, in three stages. `automata.loading` chooses the format.

1. `syntax` turns a file into text, rows or YAML nodes.
2. A module or folder for each format turns those into a draft.
3. `draft` completes the draft, determinises it if asked, and numbers it.
"""

from automata.moved import forward

forward(
    __name__,
    {
        "cells": "syntax.cells",
        "dot_syntax": "dot.grammar",
        "dot_text": "dot.quoting",
        "json_file": "documents.json_file",
        "mappings": "documents.mappings",
        "rows": "syntax.rows",
        "stored": "documents.stored",
        "subsets": "draft.subsets",
        "symbol_lists": "syntax.symbol_lists",
        "table_cells": "tables.marks",
        "text": "syntax.text",
        "wide_table": "tables.wide",
        "yaml_file": "documents.yaml_file",
    },
)
