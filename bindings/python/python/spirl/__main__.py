"""The `spirl` command."""

import signal
import sys

from ._native import command


def main() -> int:
    # Python would only note Ctrl-C, and act on it once the command had finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(sys.argv)


if __name__ == "__main__":
    sys.argv[0] = "spirl"
    sys.exit(main())
