"""Runs inside a sandbox, on a bare Python, in place of a mocked program. It holds no answers.

It asks through a pair of named pipes, which every sandbox lets through; some allow no socket.
A message is one line of fields in hexadecimal, since importing `json` would double the start-up.
"""

import os
import sys

assert sys.platform != "win32"  # No sandbox runs there.


def ask(folder: str, program: str, reads_input: str, *arguments: str) -> int:
    import fcntl

    given = b""
    dashes = (each == "-" or each.endswith(("=-", "@-", "/dev/stdin")) for each in arguments)
    if (reads_input or any(dashes)) and sys.stdin and not os.isatty(0):
        given = sys.stdin.buffer.read()
    ticket = os.urandom(8).hex().encode()
    variables = b"\0".join(b"=".join(pair) for pair in os.environb.items())
    fields = [
        *map(os.fsencode, (program, os.getcwd())),
        variables,
        given,
        *map(os.fsencode, arguments),
    ]
    with open(f"{folder}/answers", "rb") as answers, open(f"{folder}/calls", "wb") as calls:
        fcntl.flock(turn := os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
        # A caller that was killed may have left half a line in either pipe.
        calls.write(b"\n" + b",".join([ticket, *(each.hex().encode() for each in fields)]) + b";\n")
        calls.flush()
        line = next(each for each in answers if each.startswith(ticket))
        os.close(turn)
    code, output, errors = line.decode().split(",")[1:]
    for number, text in ((1, output), (2, errors)):
        with open(number, "wb", closefd=False) as stream:
            stream.write(bytes.fromhex(text))
    return int(code)


if __name__ == "__main__":
    try:
        os._exit(ask(*sys.argv[1:]))
    except BrokenPipeError:
        os._exit(141)
