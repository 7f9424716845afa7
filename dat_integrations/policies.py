"""What to have graded, and how to rank: the values for `policy=`."""

from dat_integrations.core.cascade import Cascade
from dat_integrations.core.policies import RRF, Fixed, TopOne

__all__ = ["RRF", "Cascade", "Fixed", "TopOne"]
