"""Run as a script: an SVG on standard input becomes a PNG on standard output, under a memory cap.

Arguments: the cap in bytes, and the side of a square to fit the page to, or 0 for the page's own size.
"""

import resource
import sys

import resvg_py


def main(memory: int, side: int) -> None:
    if sys.platform == "linux":  # macOS has no working cap.
        current, ceiling = resource.getrlimit(resource.RLIMIT_AS)
        if current == resource.RLIM_INFINITY or current > memory:
            resource.setrlimit(resource.RLIMIT_AS, (memory, ceiling))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # Rust aborts when it runs out of memory.
    document = sys.stdin.buffer.read().decode()
    try:
        png = resvg_py.svg_to_bytes(
            document, width=side or None, height=side or None, dpi=96, skip_system_fonts=True
        )
    except ValueError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(png)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
