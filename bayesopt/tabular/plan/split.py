"""Which rows test, train and validate."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, TimeSeriesSplit

from bayesopt.messages import InputError, counted

TEST_SHARE = 0.2
N_FOLDS = 5
MAX_STRATIFIED_GROUPS = 1000  # scikit-learn places them one by one, and so many groups balance the classes anyway
Ids = np.ndarray | None
Fold = tuple[np.ndarray, np.ndarray]  # the rows to fit, and the rows to score


@dataclass(frozen=True)
class Split:
    """`classes`, `groups` and `times` have an item for each row of the table. Times must rise."""

    test: np.ndarray
    train: np.ndarray
    search: np.ndarray  # the training rows that the search sees: class by class and shuffled, or in the order of time
    classes: np.ndarray  # all 0 for a quantity
    groups: np.ndarray | None
    times: np.ndarray | None
    seed: int
    originals: np.ndarray  # for each row, the one that it is a copy of, or itself

    @classmethod
    def of(
        cls, y: np.ndarray, stratified: bool, seed: int, groups: Ids = None, times: Ids = None, originals: Ids = None
    ) -> "Split":
        classes, rows = y if stratified else np.zeros(len(y), int), np.arange(len(y))
        originals = rows if originals is None else originals
        whole = cls(rows[:0], rows, rows, classes, groups, times, seed, originals)
        # The legacy generator is the one whose stream NumPy will never change, so a folder resumes on its own rows.
        order = np.random.RandomState(seed).permutation(len(y))
        members = [order[classes[order] == value] for value in np.unique(classes)]
        if groups is not None and (n_groups := len(np.unique(groups))) < N_FOLDS:
            raise InputError(f"--group makes {counted(n_groups, 'group')}, too few to split: it needs {N_FOLDS}")
        if times is not None:
            train, test = whole._without_copies(*whole._forward(1, round(TEST_SHARE * len(y)))[0])
        elif groups is not None:
            # One of five folds, which may be of any size where groups are few.
            train, test = min(whole.folds(N_FOLDS), key=lambda fold: abs(len(fold[1]) - TEST_SHARE * len(y)))
        else:  # by hand, since scikit-learn's stratified splitters refuse a class of one row
            firsts = (each[originals[each] == each] for each in members)
            test = rows[np.isin(originals, np.concatenate([each[: round(TEST_SHARE * len(each))] for each in firsts]))]
            train = np.setdiff1d(rows, test)
        if min(len(test), len(train)) < 2:
            cause = "the classes have too few rows" if groups is None else "the groups are too few or too uneven"
            cause = cause if times is None else "there are too few different times"
            raise InputError(f"{cause} to hold some out for a test")
        shuffled = np.concatenate(members)
        search = shuffled[np.isin(shuffled, train)] if times is None else train
        return replace(whole, test=test, train=train, search=search)

    def sampled(self, n_rows: int) -> "Split":
        """With about so many rows to search on: the latest, or a share of each class."""
        if self.times is not None:
            return replace(self, search=self.search[-n_rows:])
        classes, share = self.classes[self.search], n_rows / len(self.search)
        members = (self.search[classes == value] for value in np.unique(classes))
        return replace(self, search=np.concatenate([m[: max(round(share * len(m)), N_FOLDS)] for m in members]))

    def folds(self, n_folds: int) -> list[Fold]:
        """As positions in `search`. There are fewer if groups or times are few."""
        if self.times is not None:
            # The scored rows are the later half, so that even the first fold has rows enough to learn from.
            folds = self._forward(n_folds, max(len(self.search) // (2 * n_folds), 1))
        elif self.groups is not None:
            folds = self._by_group(n_folds, self.groups[self.search])
        else:  # dealing the rows out in turn gives each fold its share of each class
            hands = pd.factorize(self.originals[self.search])[0] % n_folds
            folds = [(np.flatnonzero(hands != fold), np.flatnonzero(hands == fold)) for fold in range(n_folds)]
        folds = [self._without_copies(*fold) for fold in folds]
        return [(fit, scored) for fit, scored in folds if len(fit) and len(scored)]

    @property
    def clusters(self) -> np.ndarray:
        """What counts as one piece of evidence, for each test row: its group, its stretch of time, or its original."""
        clusters = (self.originals if self.groups is None else self.groups)[self.test]
        if self.groups is None and self.times is not None:
            clusters = np.arange(len(self.test)) // round(np.sqrt(len(self.test)))
        return np.unique(clusters, return_inverse=True)[1]

    def _without_copies(self, fit: np.ndarray, scored: np.ndarray) -> Fold:
        """A copy may lie in another group, or at another time. Then it is not learnt from."""
        originals = self.originals[self.search]
        return fit[~np.isin(originals[fit], originals[scored])], scored

    def _by_group(self, n_folds: int, groups: np.ndarray) -> list[Fold]:
        classes, n_groups = self.classes[self.search], len(np.unique(groups))
        if n_groups < 2:
            return []
        stratified = np.ptp(classes) and n_groups <= MAX_STRATIFIED_GROUPS and np.bincount(classes).max() >= n_folds
        kind = StratifiedGroupKFold if stratified else GroupKFold
        return list(kind(min(n_folds, n_groups), shuffle=True, random_state=self.seed).split(groups, classes, groups))

    def _forward(self, n_folds: int, size: int) -> list[Fold]:
        """Rows of one time stay on one side of each cut."""
        assert self.times is not None
        times, rows = self.times[self.search], np.arange(len(self.search))
        starts = np.append(np.flatnonzero(np.diff(times)) + 1, len(rows))
        wanted = [scored[0] for _, scored in TimeSeriesSplit(max(n_folds, 2), test_size=size).split(rows)][-n_folds:]
        possible = starts[:-1] if len(starts) > 1 else starts
        cuts = sorted({possible[np.abs(possible - row).argmin()] for row in wanted})
        return [self._apart(rows[:cut], rows[cut:end]) for cut, end in zip(cuts, [*cuts[1:], len(rows)], strict=True)]

    def _apart(self, early: np.ndarray, late: np.ndarray) -> Fold:
        """Of the groups with rows on both sides of a cut, a third keep their late rows, and the rest their early."""
        if self.groups is None:
            return early, late
        groups = self.groups[self.search]
        both = np.random.RandomState(self.seed).permutation(np.intersect1d(groups[early], groups[late]))
        kept_late, kept_early = np.split(both, [-(-len(both) // 3)])
        return early[~np.isin(groups[early], kept_late)], late[~np.isin(groups[late], kept_early)]
