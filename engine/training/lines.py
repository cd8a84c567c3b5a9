"""Fit the model that tells code and logs from sentences, on messages whose authors marked their code blocks."""

import math
import random
import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix, vstack
from sklearn.linear_model import LogisticRegression, SGDClassifier

from ...models.errors import AnswerpinError
from ..markup import Document, Kind, Span, parse
from ..markup.document import tidy
from ..progress import progress
from ..thread_files import read_threads
from ..threads import Thread
from ..tips.lines import BUCKETS, INLINE, LINES_FILE, Line, LineModel, hash_runs, with_neighbours, wrapped

Message = list[tuple[str, Line]]

_LEAST_MESSAGES = 50
_MESSAGES_A_COMMUNITY = 2500
_WITH_BLOCKS_A_COMMUNITY = 16_000
_LINES_OF_CODE, _LINES_OF_OTHERS = 6, 25  # Taken from one block. Logs and configuration are the rarer.
_CONTEXT_SHARE = 8  # One message in this many is kept for the second model.
_WEIGHT_STEP = 2**-4  # Rounded weights compress far better.
_BATCH = 5000
# No markup says whether a block is code or output. These signs, and the words before the block, label the clear cases.
_OUTPUT_SIGN = re.compile(
    r"(?i)(?:error|exception|warn(?:ing)?|fatal|panic|info|debug|err!)(?:[:\[\]]|$| \w+\d:)|^npm |traceback|panicked"
    r"|^(?:at|from) \S+[(:]|^#\d+ |\d\d:\d\d:\d\d[ .,\]]+\D|\.[a-z]\w*:\d+|\bline \d|^[EWID]/\w|\bfailed\b"
)
_LOG_LINE = re.compile(
    r"at \S+[(:]|File \"|Traceback|\W{0,3}(?:ERROR|INFO|WARN|DEBUG|TRACE)|.{0,20}\d\d:\d\d:\d\d|\[ ?\d+%?\]"
)
_SETTING = re.compile(r"(?:- )?[a-z][\w.-]*(?::$|: \S+$|: [\"']| ?= ?[^;]+$)|- \S+$|[A-Z]{3,10} \S|\[[\w. ]+\]$")
_INTRODUCES_OUTPUT = re.compile(r"(?i)(?:error|exception|trace|\blogs?\b|logcat|warning)s?\b[^.?]{0,30}$")


def train(files: Sequence[Path], out: Path, seed: int) -> str:
    messages = labelled_messages(read_threads(files), seed)
    fit_lines(messages, seed).save(out / LINES_FILE)
    return f"Fitted the line model on {sum(map(len, messages)):,} lines: {out / LINES_FILE}"


def labelled_messages(threads: Iterable[Thread], seed: int) -> list[Message]:
    """Messages as if their authors had left the code blocks unmarked. Plain text cannot mark any, so it is skipped."""
    shuffler = random.Random(seed)
    pools: dict[tuple[str, bool], list[tuple[str, Thread]]] = {}
    for thread in threads:
        for post in thread.posts if thread.markup != "text" else ():
            has_block = "<pre" in post.body or "```" in post.body
            pools.setdefault((thread.community, has_block), []).append((post.body, thread))
    chosen = []
    for (_, has_block), pool in pools.items():
        chosen += shuffler.sample(
            pool, min(len(pool), _WITH_BLOCKS_A_COMMUNITY if has_block else _MESSAGES_A_COMMUNITY)
        )
    shuffler.shuffle(chosen)
    messages = (_unmarked(parse(body, thread.markup), shuffler) for body, thread in progress(chosen, "messages"))
    return [message for message in messages if message]


def _unmarked(document: Document, shuffler: random.Random) -> Message:
    """Some prose gets its letters swapped, to stand for other languages; some blocks lose their line breaks."""
    letters = shuffler.sample(string.ascii_lowercase, 26) if shuffler.random() < 0.08 else string.ascii_lowercase
    swap = str.maketrans(string.ascii_lowercase, "".join(letters))
    spans = document.spans
    cuts = [-1, *(index for index, span in enumerate(spans) if span.kind is Kind.CODE), len(spans)]
    message: Message = []
    for start, end in pairwise(cuts):
        prose = tidy("".join(_as_typed(span, shuffler) for span in spans[start + 1 : end]))
        if any(line[-1] in ";{}" or _LOG_LINE.match(line) for line in prose.splitlines()):
            return []  # Its author did paste something unmarked.
        message += [(line.translate(swap), Line.WORDS) for line in prose.splitlines()]
        lines = tidy(spans[end].text).splitlines() if end < len(spans) else []
        if lines and (kind := _kind_of_block(lines, prose)):
            most = _LINES_OF_CODE if kind is Line.CODE and not _is_config(lines) else _LINES_OF_OTHERS
            first = shuffler.randrange(max(1, len(lines) - most + 1)) if shuffler.random() < 0.5 else 0
            lines = lines[first : first + most]
            message += [(line, kind) for line in ([" ".join(lines)] if shuffler.random() < 0.1 else lines)]
    if shuffler.random() < 0.3:
        return [(piece, kind) for line, kind in message for piece in wrapped(line).splitlines()[:10]]
    return message


def _as_typed(span: Span, shuffler: random.Random) -> str:
    """People often type a name without backticks, so half of the short pieces of inline code join their sentence."""
    if span.kind is Kind.INLINE_CODE:
        return span.text if len(span.text) < 25 and shuffler.random() < 0.5 else INLINE
    return span.text if span.kind is Kind.PROSE else " "


def _kind_of_block(lines: Sequence[str], introduction: str) -> Line | None:
    sample = lines[:: 1 + len(lines) // 20]
    signs = sum(line[-1] not in ";{" and _OUTPUT_SIGN.search(line[:300]) is not None for line in sample) / len(sample)
    announced = _INTRODUCES_OUTPUT.search(introduction[-80:]) is not None
    statements = sum(line[-1] in ";{}" for line in sample) / len(sample)
    if statements < 0.15 and signs >= (0 if announced and not _is_config(sample) else 0.2):
        return Line.TRACE
    return Line.CODE if signs < 0.1 else None


def _is_config(lines: Sequence[str]) -> bool:
    return 2 * sum(_SETTING.match(line) is not None for line in lines) > len(lines)


def fit_lines(messages: Sequence[Message], seed: int) -> LineModel:
    """The second model learns from messages that the first has not seen."""
    if min(sum(any(kind is its for _, kind in message) for message in messages) for its in Line) < _LEAST_MESSAGES:
        raise AnswerpinError(f"the line model needs {_LEAST_MESSAGES} messages each with prose, code and error output")
    pairs = [pair for number, message in enumerate(messages) if number % _CONTEXT_SHARE for pair in message]
    counts = Counter(pairs)
    lines, kinds = zip(*counts, strict=True)
    # Lines such as "steps:" look like headings, so each setting counts for more.
    importance = [
        math.sqrt(n) * (4 if kind is Line.CODE and _SETTING.match(line) else 1) for (line, kind), n in counts.items()
    ]
    matrix = vstack([_matrix(lines[start : start + _BATCH]) for start in range(0, len(lines), _BATCH)], "csr")
    alone = SGDClassifier("log_loss", alpha=4e-7, max_iter=6, tol=None, average=True, random_state=seed)
    alone.fit(matrix, kinds, sample_weight=np.minimum(importance, 6))
    weights = (np.round(alone.coef_ / _WEIGHT_STEP) * _WEIGHT_STEP).astype(np.float16)
    model = LineModel(weights, alone.intercept_.astype(np.float32), np.zeros(0, "f"), np.zeros(0, "f"))
    held_out = messages[::_CONTEXT_SHARE]
    rows = np.vstack([with_neighbours(model.scores([line for line, _ in message])) for message in held_out])
    context = LogisticRegression(max_iter=300).fit(rows, [kind for message in held_out for _, kind in message])
    return replace(model, context_weights=context.coef_.astype("f"), context_bias=context.intercept_.astype("f"))


def _matrix(lines: Sequence[str]) -> csr_matrix:
    rows, buckets = hash_runs(lines)
    values = (np.bincount(rows) ** -0.5).astype(np.float32)[rows]
    return csr_matrix((values, (rows.astype(np.int32), buckets.astype(np.int32))), (len(lines), BUCKETS))
