"""What a running program prints: into its log as it comes, and the metrics' tokens to the trial."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from bayesopt.integrations.program.metric import ESCAPES, MetricParser
from bayesopt.messages import logger

STDOUT, STDERR = 1, 2
LINGER_SECONDS = 1.0  # for which the children of a program that has exited may go on printing
TAIL_BYTES, TAIL_LINES = 2000, 10


class Output(asyncio.SubprocessProtocol):
    """`tokens` has each metric with what was printed for it, and then None, once the program has exited."""

    def __init__(self, metrics: Sequence[str], log: Path) -> None:
        self.tokens: asyncio.Queue[tuple[str, str] | None] = asyncio.Queue()
        self.closed = asyncio.Event()
        self._parsers = {pipe: {metric: MetricParser(metric) for metric in metrics} for pipe in (STDOUT, STDERR)}
        self._tails, self._on_stdout = {STDOUT: b"", STDERR: b""}, set[str]()
        self._log, self._has_complained = log, False
        self._write(b"")

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._write(data)
        self._tails[fd] = (self._tails[fd] + data)[-TAIL_BYTES:]
        # Line by line, the tokens of several metrics keep their order.
        for piece in data.splitlines(keepends=True) if len(self._parsers[fd]) > 1 else [data]:
            self._parse(fd, piece)

    def process_exited(self) -> None:
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self._finish)

    def connection_lost(self, exc: Exception | None) -> None:
        """The program has exited, and its pipes are closed."""
        self._finish()
        self.closed.set()

    def _finish(self) -> None:
        for pipe in self._parsers:
            self._parse(pipe, b"")
        self.tokens.put_nowait(None)

    def _parse(self, pipe: int, piece: bytes) -> None:
        """Once stdout has shown a metric, stderr no longer counts for it, as two pipes have no order."""
        for metric, parser in self._parsers[pipe].items():
            for token in parser.feed(piece):
                if pipe == STDOUT:
                    self._on_stdout.add(metric)
                if pipe == STDOUT or metric not in self._on_stdout:
                    self.tokens.put_nowait((metric, token))

    def tail(self) -> list[str]:
        """The last lines of stderr, or of stdout if that is all there is, without what could steer a terminal."""
        end = self._tails[STDERR].strip() or self._tails[STDOUT].strip()
        lines = ESCAPES.sub("", end.decode(errors="replace")).splitlines()[-TAIL_LINES:]
        return ["".join(c if c.isprintable() else " " for c in line) for line in lines]

    def _write(self, data: bytes) -> None:
        """A log that cannot be written need not cost the trial."""
        try:
            with self._log.open("ab") as log:  # a trial that is taken up again adds to its log
                log.write(data)
        except OSError as error:
            if not self._has_complained:
                logger.warning("%s lacks some of the output: %s", self._log, error.strerror)
            self._has_complained = True
