"""The tips, the quality estimate and the predicted requests, with each community left out of the question model.

python -m bench.tips_accuracy FILE...
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from unittest.mock import patch

import click
import numpy as np
from sklearn.metrics import roc_auc_score

from answerpin.engine.thread_files import read_threads
from answerpin.engine.threads import Thread
from answerpin.engine.tips import find_tips, model
from answerpin.engine.tips.draft import quality_of
from answerpin.engine.tips.question import PostedQuestion
from answerpin.engine.tips.requests import KINDS, likely_requests
from answerpin.engine.training.labels import read_labels
from answerpin.engine.training.tips import REQUEST_LETTERS, examples, fit_questions, fit_replies
from bench.measure import print_table


def left_out(threads: Sequence[Thread]) -> Iterator[Thread]:
    """Each labelled thread, while the model in use is one that was fitted without its community."""
    replies = fit_replies(threads)
    sample = examples(threads, replies)
    labelled = [t for t in threads if t.id in read_labels("tips.txt") or t.id in read_labels("labels.txt")]
    for community in sorted({thread.community for thread in labelled}):
        fitted = fit_questions([example for example in sample if example.thread.community != community], replies)
        with patch.object(model, "bundled_question_model", return_value=fitted):
            yield from (thread for thread in labelled if thread.community == community)


@click.command(help=__doc__)
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def main(files: tuple[Path, ...]) -> None:
    judged, named, asked, odds = [], [], [], []
    for thread in left_out(list({thread.id: thread for thread in read_threads(files)}.values())):
        question = PostedQuestion(thread)
        if verdict := read_labels("tips.txt").get(thread.id):
            judged.append((verdict[0], quality_of(question), bool(find_tips(thread))))
        status, kinds = read_labels("labels.txt").get(thread.id, "????")[2:]
        if kinds != "?" and status != "N":
            odds.append(model.needs_of(question).requests)
            likely = likely_requests(question, odds[-1])
            named.append([kind in likely for kind in KINDS])
            asked.append([letter in kinds for letter in REQUEST_LETTERS])
    verdicts, quality, tipped = map(np.array, zip(*judged, strict=True))
    clear = verdicts != "O"
    rows = [
        ("Tips that are fair", tipped.sum(), (verdicts[tipped] != "-").mean()),
        ("Needed tips that are given", (verdicts == "N").sum(), tipped[verdicts == "N"].mean()),
        ("AUC of the quality, needed against none", clear.sum(), roc_auc_score(verdicts[clear] == "-", quality[clear])),
    ]
    print_table(["Measure", "Questions", "Value"], rows)
    print(f"\nRequests, on {len(asked):,} questions:\n")
    by_kind = zip(KINDS, np.array(named).T, np.array(asked).T, np.array(odds).T, strict=True)
    print_table(
        ["Kind", "Named", "Precision", "If always named", "Recall", "AUC"],
        [(kind, n.sum(), a[n].mean(), a.mean(), n[a].mean(), roc_auc_score(a, o)) for kind, n, a, o in by_kind],
    )


if __name__ == "__main__":
    main()
