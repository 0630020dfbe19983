"""A program at a pseudo-terminal, and the screen that its user would see."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time

from support import stop

PATIENCE = 120  # seconds, which only a failure takes


class Terminal:
    """Starts a command whose three streams are a terminal. The test's end stops it."""

    def __init__(self, test, *command, columns=80, env=None):
        self.fd, theirs = os.openpty()
        test.addCleanup(os.close, self.fd)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        self.process = subprocess.Popen(list(map(str, command)), cwd=test.folder, stdin=theirs,
                                        stdout=theirs, stderr=theirs, start_new_session=True,
                                        env={**os.environ, "TERM": "xterm", **(env or {})})
        test.addCleanup(stop, self.process)
        os.close(theirs)
        self.received = b""

    @property
    def text(self):
        return self.received.decode(errors="replace").replace("\r\n", "\n")

    def receive(self):
        """Returns False once the program has closed the terminal, or has hung."""
        try:
            ready = select.select([self.fd], [], [], PATIENCE)[0]
            more = os.read(self.fd, 1 << 16) if ready else b""
        except OSError:
            more = b""
        self.received += more
        return bool(more)

    def wait_for(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(pattern, self.text)):
            if time.monotonic() > deadline or not self.receive():
                raise AssertionError(f"{self.process.args} did not show {pattern}:\n{self.text}")
        return found

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def drawn(self):
        """Every line of progress that has been drawn."""
        return re.findall(r"\r([^\r\n\x1b]+)\x1b\[K", self.text)

    def screen(self):
        """The lines that stay when the program has succeeded."""
        while self.receive():
            pass
        if self.process.wait():
            raise AssertionError(f"{self.process.args} failed:\n{self.text}")
        return [line.split("\r")[-1].replace("\x1b[K", "") for line in self.text.split("\n")]
