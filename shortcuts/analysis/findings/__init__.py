"""From run folders to series, and what each shows: least depths, laws and theory."""
