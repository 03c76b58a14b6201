"""One backbone, and the mixers that move information between its positions."""

from automata.moved import forward

forward(__name__, {"recurrent": "first_release"})
