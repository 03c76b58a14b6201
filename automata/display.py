"""The hook through which notebooks show automata, skeletons and cascades.

Drawing needs those classes, so they cannot import it. `automata.formats.drawing` registers itself here instead.
"""

from functools import singledispatch


@singledispatch
def svg_of(subject: object) -> str | None:
    """A picture of `subject`, or None, for which a notebook shows its text."""
    return None


class Drawable:
    def _repr_svg_(self) -> str | None:
        return svg_of(self)
