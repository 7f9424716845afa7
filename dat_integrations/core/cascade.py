"""A policy that spends judging only where it can change the answer."""

import math
from dataclasses import dataclass

from dat_integrations.core.blend import Ranked, blend, promoted
from dat_integrations.core.candidates import Candidates
from dat_integrations.core.checks import check_count
from dat_integrations.core.contenders import contenders, favouring
from dat_integrations.core.policies import Outcome, Plan, Policy

# docs/benchmarks.md says on which queries these were chosen.
CLEAR_LEAD = 0.2
"""The lead in the blend at which a top that both children agree on goes unjudged."""
DIRECT_HIT, CLOSE = 4.5, 3.0
"""A direct hit ends the search. Once it has gone a step deeper, a close passage does too."""
STEP = 4
BLEND_WEIGHT = 3.0
"""What the whole range of the blend is worth, in the log-odds of a grade."""
DEPTH_HANDICAP = 1.5
"""What a deeper passage must make up: the more a judge is shown, the more it gets wrong by luck."""


@dataclass(frozen=True)
class Cascade(Policy):
    """Grades the documents that could come first, and looks deeper only if none of them answers.

    Args:
        max_passages: The most passages to have graded for one query, over all calls.
    """

    max_passages: int = 10

    def __post_init__(self) -> None:
        check_count("max_passages", self.max_passages, 2)

    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        ranked = blend(candidates, prior_alpha)
        rivals = contenders(candidates)
        first = [rival.id for rival in reversed(rivals)]
        if len(first) == 1:
            if len(ranked) == 1 or ranked[0][1] - ranked[1][1] >= CLEAR_LEAD:
                return Outcome(prior_alpha, "agreed", ranked)
            first.append(ranked[1][0])
        elif len(first) > self.max_passages:
            first = [hit_id for hit_id, _ in ranked if hit_id in first][: self.max_passages]

        grades: dict[str, float] = {}
        asked, enough = first, DIRECT_HIT
        while asked and (answer := (yield asked)) is not None:
            grades.update(zip(asked, answer, strict=True))
            if max(grades.values()) >= enough:
                break
            room = min(STEP, self.max_passages - len(grades))
            asked, enough = [hit_id for hit_id, _ in ranked if hit_id not in grades][:room], CLOSE
        if not grades:
            return Outcome(prior_alpha, "judge_failed", ranked)

        order = _by_evidence(grades, ranked, first)
        leads = order[0] == ranked[0][0]
        alpha = prior_alpha if leads else favouring(order[0], candidates, prior_alpha)
        final = promoted(order, ranked if leads else blend(candidates, alpha))
        return Outcome(alpha, "judged", final, _notes(order, ranked, grades))


def _by_evidence(grades: dict[str, float], ranked: Ranked, first: list[str]) -> list[str]:
    """Order the graded passages by their grades, with the blend as a prior."""
    # On a scale of whole numbers, 0 stands for anything below 0.5 and is no certainty.
    least = 0.1 if all(grade == round(grade) for grade in grades.values()) else 1e-6
    evidence = {}
    for hit_id, score in ranked:
        if hit_id in grades:
            chance = min(max(grades[hit_id] / 5, least), 1 - 1e-6)
            handicap = 0 if hit_id in first else DEPTH_HANDICAP
            evidence[hit_id] = math.log(chance / (1 - chance)) + BLEND_WEIGHT * score - handicap
    return sorted(evidence, key=evidence.__getitem__, reverse=True)


def _notes(order: list[str], ranked: Ranked, grades: dict[str, float]) -> tuple[str, ...]:
    """Name places, not ids: an id may be a whole text. Moves among unrelated hits are no news."""
    before = {hit_id: place for place, (hit_id, _) in enumerate(ranked, start=1)}
    return tuple(
        f"hit {place} was promoted from place {before[hit_id]} in the blend, "
        f"with a grade of {grades[hit_id]:.2g}"
        for place, hit_id in enumerate(order, start=1)
        if place < before[hit_id] and (place == 1 or grades[hit_id] >= 0.5)
    )
