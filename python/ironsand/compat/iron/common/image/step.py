"""Other names for the parts of a fusion."""

from ..._profile import Edge as Edge
from ..._profile import FusionKind as FusionKind
from ..graph.fusion import Fusion as Fusion
