"""Iftikhar's five experiments (section 4.4), with the figures that the thesis reports for them."""

from typing import NamedTuple

from ....models.ensemble import ENSEMBLE
from .methods import Classic, Default, Method, Neural


class Row(NamedTuple):
    """`published` is accuracy, precision, recall and F-measure in percent, as far as the thesis gives them."""

    label: str
    method: Method
    published: tuple[float, ...] = ()


class Experiment(NamedTuple):
    title: str
    rows: tuple[Row, ...]


_METADATA, _KEYWORDS, _TEXT = ENSEMBLE
PROPOSED = Row("Ensemble", Neural(), (84.39, 96.16, 84.52, 89.97))
CALEFATO = Row("Calefato, boosted stumps for ADT", Classic("stumps", calefato=True), (82.96, 76.95, 79.31, 77.15))
DEFAULT = Row("answerpin's default ranker", Default())

EXPERIMENTS = {
    "baselines": Experiment(
        "Q1: against Calefato's features (table 4.1)",
        (
            PROPOSED,
            CALEFATO,
            Row("Calefato, random forest", Classic("forest", calefato=True), (78,)),
            Row("Calefato, pruned tree for J48", Classic("entropy_tree", calefato=True), (74,)),
            Row("Calefato, random tree", Classic("random_tree", calefato=True), (63,)),
        ),
    ),
    "features": Experiment(
        "Q2: feature groups (table 4.2)",
        (
            PROPOSED,
            Row("Metadata and keywords", Neural((_METADATA, _KEYWORDS)), (82.46, 94.72, 78.69, 85.96)),
            Row("Metadata only", Neural((_METADATA,)), (71.88, 76.95, 79.31, 77.15)),
            Row("Text only", Neural((_TEXT,)), (73.52, 82.44, 78.91, 80.64)),
            Row("Keywords only", Neural((_KEYWORDS,)), (76.33, 84.30, 66.43, 74.31)),
        ),
    ),
    "preprocessing": Experiment(
        "Q3: preprocessing (table 4.3)",
        (PROPOSED, Row("No preprocessing", Neural(preprocessed=False), (81.97, 95.02, 82.12, 88.10))),
    ),
    "sampling": Experiment(
        "Q4: resampling (table 4.4)",
        (
            PROPOSED,
            Row("Under-sampling", Neural(sampling="under"), (73.14, 74.56, 73.38, 73.97)),
            Row("SMOTE over-sampling", Neural(sampling="smote"), (87.95, 89.11, 87.70, 88.40)),
        ),
    ),
    "classifiers": Experiment(
        "Q5: other classifiers (table 4.5)",
        (
            PROPOSED,
            Row("CNN", Neural(tuple((source, "cnn") for source, _ in ENSEMBLE)), (82.20, 95.71, 82.25, 88.47)),
            Row("LSTM", Neural(tuple((source, "lstm") for source, _ in ENSEMBLE)), (82.53, 93.29, 83.67, 88.22)),
            Row("Naive Bayes", Classic("bayes"), (67.88, 65.93, 68.57, 67.22)),
            Row("Logistic regression", Classic("logistic"), (81.15, 76.33, 81.19, 78.69)),
            Row("Random forest", Classic("forest"), (72.43, 74.35, 78.69, 76.46)),
            Row("Decision tree", Classic("tree"), (71.56, 72.61, 71.22, 71.91)),
        ),
    ),
    "default": Experiment("answerpin's default ranker on the same folds", (DEFAULT,)),
}
