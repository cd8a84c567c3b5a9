"""The methods that Iftikhar compares. Each learns from a fold's training threads and scores its test replies."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ....models.ensemble import ENSEMBLE, Design, Inputs
from ....models.log_odds import sigmoid
from ...evaluation.metrics import Floats, probabilities
from .answers import Answer
from .ensemble_inputs import SHAPES, VOTES
from .folds import Fold, Indices

if TYPE_CHECKING:
    from ....models.ensemble_network import Network

Sampling = Literal["none", "under", "smote"]
LearnerName = Literal["random_tree", "forest", "tree", "entropy_tree", "stumps", "bayes", "logistic"]


@dataclass(frozen=True)
class Neural:
    design: Design = ENSEMBLE
    preprocessed: bool = True
    sampling: Sampling = "none"

    @property
    def name(self) -> str:
        branches = "+".join(f"{source}_{kind}" for source, kind in self.design)
        return f"{branches} {'preprocessed' if self.preprocessed else 'raw'} {self.sampling}"

    @property
    def can_read_votes(self) -> bool:
        return "metadata" in dict(self.design)

    def fit(self, fold: Fold, votes: bool) -> "Network":
        train, validation = fold.early_stopping
        inputs, labels = resample(self._encode(fold, train, votes), fold.sample.labels(train), self.sampling, fold.seed)
        network = _network(self.design, fold.seed)
        network.fit(inputs, labels, self._encode(fold, validation, votes), fold.sample.labels(validation))
        return network

    def score(self, fold: Fold, votes: bool) -> Floats:
        return sigmoid(self.fit(fold, votes).logits(self._encode(fold, fold.test, votes))).astype(float)

    def _encode(self, fold: Fold, indices: Indices, votes: bool) -> Inputs:
        return fold.encoder(self.preprocessed).encode(fold.sample.answers(indices, self.preprocessed), votes)


@cache
def _network(design: Design, seed: int) -> "Network":
    from ....models.ensemble_network import Network

    return Network(design, SHAPES, seed)


def resample(inputs: Inputs, labels: NDArray[np.bool_], how: Sampling, seed: int) -> tuple[Inputs, NDArray[np.bool_]]:
    """Balance the classes. SMOTE interpolates all three inputs between an answer and a near neighbour."""
    minority = int(min(labels.sum(), (~labels).sum()))
    if how == "none" or minority < 2:
        return inputs, labels
    from imblearn.over_sampling import SMOTE
    from imblearn.under_sampling import RandomUnderSampler

    smote = SMOTE(k_neighbors=min(5, minority - 1), random_state=seed)
    sampler = smote if how == "smote" else RandomUnderSampler(random_state=seed)
    # Each input is scaled to count equally in the distance; otherwise the text's many values would decide it.
    scales = {name: np.float32(np.sqrt(values[0].size)) for name, values in inputs.items()}
    blocks = [values.reshape(len(labels), -1) / scales[name] for name, values in inputs.items()]
    table, labels = sampler.fit_resample(np.hstack(blocks), labels)
    blocks = np.hsplit(table, np.cumsum([block.shape[1] for block in blocks])[:-1])
    return {
        name: block.reshape(-1, *inputs[name].shape[1:]) * scales[name]
        for name, block in zip(inputs, blocks, strict=True)
    }, labels


@dataclass(frozen=True)
class Classic:
    """A scikit-learn classifier, on Calefato's features or on the ensemble's."""

    learner: LearnerName
    calefato: bool = False
    can_read_votes = True

    @property
    def name(self) -> str:
        return f"{self.learner} {'calefato' if self.calefato else 'iftikhar'}"

    def score(self, fold: Fold, votes: bool) -> Floats:
        train, test = (calefato_features if self.calefato else _flat_features)(fold, votes)
        model = _learner(self.learner, fold.seed).fit(train, fold.sample.labels(fold.train))
        return np.asarray(model.predict_proba(test)[:, -1], float)


def _learner(name: LearnerName, seed: int) -> Any:
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.tree import DecisionTreeClassifier

    return {
        "random_tree": DecisionTreeClassifier(max_features="log2", random_state=seed),
        "forest": RandomForestClassifier(random_state=seed),
        "tree": DecisionTreeClassifier(random_state=seed),
        # The nearest that scikit-learn has to Weka's J48 (C4.5) and to its alternating decision tree.
        "entropy_tree": DecisionTreeClassifier(criterion="entropy", ccp_alpha=0.002, random_state=seed),
        "stumps": GradientBoostingClassifier(max_depth=1, learning_rate=0.3, random_state=seed),
        "bayes": MultinomialNB(),
        "logistic": LogisticRegression(max_iter=1000),
    }[name]


def calefato_features(fold: Fold, votes: bool) -> list[Floats]:
    """For the training and the test replies: the ten m-features, age, and how usual the words are (section 2.2.3)."""
    counts = Counter(token for answer in fold.sample.answers(fold.train) for token in answer.tokens)
    total = counts.total() + len(counts) + 1

    def log_likelihood(answer: Answer) -> float:
        return float(np.log([(counts[t] + 1) / total for t in answer.tokens]).sum()) / max(len(set(answer.tokens)), 1)

    def features(indices: Indices) -> Floats:
        ages = [
            0 if reply.time is None or thread.question.time is None else reply.time - thread.question.time
            for thread in fold.sample.pick(indices)
            for reply in thread.replies
        ]
        answers = zip(fold.sample.answers(indices), ages, strict=True)
        table = np.array([(*answer.metadata, age, log_likelihood(answer)) for answer, age in answers], float)
        return table if votes else np.delete(table, VOTES, axis=1)

    return [features(fold.train), features(fold.test)]


def _flat_features(fold: Fold, votes: bool) -> list[Any]:
    """Metadata and keyword scores from 0 to 1, and TF-IDF for the text, since naive Bayes takes nothing negative."""
    from scipy.sparse import csr_matrix, hstack
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import MinMaxScaler

    def numbers(answers: Sequence[Answer]) -> Any:
        inputs = fold.encoder().encode(answers, votes)
        return np.hstack([inputs["metadata"][..., 0], inputs["keywords"][..., 0]])

    train, test = fold.sample.answers(fold.train), fold.sample.answers(fold.test)
    scaler = MinMaxScaler(clip=True).fit(numbers(train))
    # The empty token keeps the vocabulary from being empty when every reply is only code.
    terms = TfidfVectorizer(analyzer=lambda answer: answer.tokens or ("",), max_features=1000).fit(train)
    return [
        hstack([csr_matrix(scaler.transform(numbers(part))), terms.transform(part)], "csr") for part in (train, test)
    ]


@dataclass(frozen=True)
class Default:
    """answerpin's own ranker, fitted on the same threads' marks. It reads messages with the bundled encoder."""

    name = "default"
    can_read_votes = False

    def score(self, fold: Fold, votes: bool) -> Floats:
        from ...training.labels import Labelled
        from ...training.ranker import fit

        ranker = fit([Labelled.marked(thread) for thread in fold.sample.pick(fold.train)], fold.seed)
        return np.concatenate([probabilities(thread, ranker.rank(thread)) for thread in fold.sample.pick(fold.test)])


Method = Neural | Classic | Default


def run_name(method: Method, votes: bool) -> str:
    """What a run's scores are filed under. A method that cannot read votes has one run for both conditions."""
    return f"{method.name} votes" if votes and method.can_read_votes else method.name
