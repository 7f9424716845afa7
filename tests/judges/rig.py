"""A search whose two children disagree, so that every query needs the judge."""

import asyncio
import subprocess
import sys
import textwrap
import time

from dat_integrations import DAT, Hit
from tests.needs import ROOT


def dense(query):
    return [Hit("d", "A dense passage.", 0.9), Hit("s", "A sparse passage.", 0.1)]


def sparse(query):
    return [Hit("s", "A sparse passage.", 8.0), Hit("d", "A dense passage.", 2.0)]


def disagreeing(judge, **options):
    return DAT(dense=dense, sparse=sparse, judge=judge, **options)


def sync_search(dat, query="q"):
    return dat.search(query)


def async_search(dat, query="q"):
    return asyncio.run(dat.asearch(query))


def eventually(condition, seconds=15):
    """Wait for what another thread or process is about to do."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def python(script, *arguments):
    """The command that runs a script in a fresh interpreter."""
    setup = f"import sys; sys.path.insert(0, {str(ROOT)!r})\n"
    return [sys.executable, "-c", setup + textwrap.dedent(script), *map(str, arguments)]


def output_of(script, *arguments):
    ended = subprocess.run(python(script, *arguments), capture_output=True, text=True, timeout=90)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.split()


class ByLength:
    """Grades a passage by its length, and records what it was asked."""

    def __init__(self, key="by-length", *, independent=False):
        self.key, self.independent, self.calls = key, independent, []

    def grade(self, query, passages):
        self.calls.append(list(passages))
        return [len(passage) % 6 for passage in passages]
