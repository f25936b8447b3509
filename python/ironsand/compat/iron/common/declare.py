"""Other names for `iron.common.Operator` and `iron.Profile`."""

from iron import Profile
from iron.common import Built, Operand, Operator, Rtp, Unresolvable

__all__ = ["Built", "Operand", "Operator", "Profile", "Rtp", "Unresolvable"]
