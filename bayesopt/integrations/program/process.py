"""One run of a program, none of whose processes outlives it."""

import asyncio
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import psutil

from bayesopt.integrations.program.output import LINGER_SECONDS, Output
from bayesopt.run.process_tree import GRACE_SECONDS, ProcessTree

# Out of the reach of the terminal's Ctrl-C, at which a program might exit well, with the value of a half-trained model.
# Windows has no sessions, and ignores the first.
APART: dict[str, Any] = {"start_new_session": True, "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)}


@asynccontextmanager
async def running(
    words: Sequence[str], env: Mapping[str, str], output: Output
) -> AsyncIterator[asyncio.SubprocessTransport]:
    loop, tree, root = asyncio.get_running_loop(), ProcessTree(), None
    process, _ = await loop.subprocess_exec(lambda: output, *words, env={**env, **tree.env}, stdin=DEVNULL, **APART)
    with suppress(psutil.NoSuchProcess):
        root = psutil.Process(process.get_pid())

    def end() -> None:
        tree.end(root, GRACE_SECONDS)
        with suppress(OSError, AttributeError):  # Windows has no groups
            os.killpg(process.get_pid(), signal.SIGKILL)  # an orphan with another environment is known by that alone

    # Leaving this block waits for the thread, so no cancellation frees the trial's GPU before its program has.
    with closing(process), ThreadPoolExecutor(1) as thread:
        try:
            yield process
        finally:
            await asyncio.shield(loop.run_in_executor(thread, end))
            with suppress(TimeoutError):
                await asyncio.wait_for(output.closed.wait(), LINGER_SECONDS)  # for its last words


@contextmanager
def watchdog() -> Iterator[dict[str, str]]:
    """Gives variables for the programs' environment. Unless the block ends in order, a watchdog ends what has them."""
    tree = ProcessTree()
    script = f"import pickle, sys; pickle.loads(sys.stdin.buffer.read()).end(grace={GRACE_SECONDS})"
    with Popen([sys.executable, "-c", script], stdin=PIPE, bufsize=0, **APART) as process:
        assert process.stdin
        process.stdin.write(pickle.dumps(tree))  # it reads on until the pipe closes
        yield tree.env
        process.kill()
