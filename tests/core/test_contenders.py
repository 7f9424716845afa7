import random

import pytest

from dat_integrations import DAT
from dat_integrations.core.blend import blend
from dat_integrations.core.contenders import contenders
from dat_integrations.policies import RRF
from tests.core.scripted import child, random_children


def candidates(dense, sparse):
    return DAT(dense=dense, sparse=sparse, policy=RRF())._ask_children("query")


def test_a_document_that_is_second_in_both_children_can_contend():
    # s scores 1 - alpha, m scores 0.8 and d scores alpha; x is behind m in both.
    found = contenders(candidates(child(d=1, m=0.8, x=0.7, s=0), child(s=1, m=0.8, x=0.7, d=0)))
    assert [contender.id for contender in found] == ["s", "m", "d"]
    assert found[1][1:] == pytest.approx((0.2, 0.8))


@pytest.mark.parametrize("ties", [False, True])
def test_contenders_are_exactly_the_documents_that_a_blend_puts_first(ties):
    rng = random.Random(2)
    for _ in range(400):
        both = candidates(**random_children(rng, ties=ties))
        found = contenders(both)
        assert (found[0].low, found[-1].high) == (0, 1)
        for contender in found:
            assert blend(both, (contender.low + contender.high) / 2)[0][0] == contender.id
        firsts = {blend(both, alpha)[0][0] for alpha in (0, 1, *(rng.random() for _ in range(20)))}
        assert firsts <= {contender.id for contender in found}
