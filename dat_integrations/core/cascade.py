"""A policy that spends judging only where it can change the answer."""

import math
from dataclasses import dataclass

from dat_integrations.core.blend import blend, promoted
from dat_integrations.core.candidates import Candidates
from dat_integrations.core.checks import check_count
from dat_integrations.core.contenders import contenders
from dat_integrations.core.policies import Outcome, Plan, Policy

CLEAR_LEAD = 0.15
DIRECT_HIT = 4.5
STEP = 4
BLEND_WEIGHT = 4.0


@dataclass(frozen=True)
class Cascade(Policy):
    """Grades the documents that could come first, and looks deeper only if none of them answers."""

    max_passages: int = 10

    def __post_init__(self) -> None:
        check_count("max_passages", self.max_passages, 2)

    def plan(self, candidates: Candidates, prior_alpha: float) -> Plan:
        ranked = blend(candidates, prior_alpha)
        rivals = {rival.id: rival for rival in contenders(candidates)}
        asked = [hit_id for hit_id, _ in ranked if hit_id in rivals][: self.max_passages]
        if len(asked) == 1:
            if len(ranked) == 1 or ranked[0][1] - ranked[1][1] >= CLEAR_LEAD:
                return Outcome(prior_alpha, "agreed", ranked)
            asked.append(ranked[1][0])
        grades: dict[str, float] = {}
        while asked and (answer := (yield asked)) is not None:
            grades.update(zip(asked, answer, strict=True))
            room = 0 if max(answer) >= DIRECT_HIT else min(STEP, self.max_passages - len(grades))
            asked = [hit_id for hit_id, _ in ranked if hit_id not in grades][:room]
        if not grades:
            return Outcome(prior_alpha, "judge_failed", ranked)
        prior = dict(ranked)
        order = sorted(grades, key=lambda i: -_logit(grades[i]) - BLEND_WEIGHT * prior[i])
        return Outcome(prior_alpha, "judged", promoted(order, ranked))


def _logit(grade: float) -> float:
    chance = min(max(grade / 5, 1e-5), 1 - 1e-5)
    return math.log(chance / (1 - chance))
