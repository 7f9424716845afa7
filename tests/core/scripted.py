"""Children and judges that answer as told, to force a case."""

from dat_integrations import DAT, Hit


def child(**scores):
    """A child that always returns these hits, in this order. Each hit's text is its id."""
    hits = [Hit(name, name, score) for name, score in scores.items()]
    return lambda query: hits


class TableJudge:
    """Grades each passage by a table, and fails from its call number `fails_at` on."""

    def __init__(self, fails_at=None, **grades):
        self.grades, self.fails_at, self.calls = grades, fails_at, []

    def grade(self, query, passages):
        self.calls.append(list(passages))
        if self.fails_at and len(self.calls) >= self.fails_at:
            raise ConnectionError("the line is down")
        return [self.grades.get(passage, 0) for passage in passages]


def random_children(rng, *, ties=False):
    """Two overlapping lists of 1 to 15 hits."""

    def one():
        names = rng.sample([f"d{number}" for number in range(18)], rng.randint(1, 15))
        scores = [rng.randint(0, 4) if ties else rng.uniform(-3, 9) for _ in names]
        return child(**dict(zip(names, sorted(scores, reverse=True), strict=True)))

    return {"dense": one(), "sparse": one()}


def order(decision):
    return [hit.id for hit in decision.hits]


def decide(dense, sparse, judge=None, **options):
    return DAT(dense=dense, sparse=sparse, judge=judge, **options).search("query")
