"""A GPU compiler middle-end: optimises, validates, links, describes and runs SPIR-V.

Each call takes the flags of the `spirl` command as keywords, and lets other threads run while it works.
"""

from ._messages import Error, Message, OptionError, Place
from ._native import VERSION, Variants, assemble, compile, disassemble, link, reflect, validate
from ._run import run

__version__ = VERSION

__all__ = [
    "Error",
    "Message",
    "OptionError",
    "Place",
    "Variants",
    "assemble",
    "compile",
    "disassemble",
    "link",
    "reflect",
    "run",
    "validate",
]
