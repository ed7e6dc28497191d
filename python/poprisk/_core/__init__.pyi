"""Stubs of the extension, one file per topic of bindings."""

from poprisk._core.arguments import *  # noqa: F403
from poprisk._core.calibration import *  # noqa: F403
from poprisk._core.calibrators import *  # noqa: F403
from poprisk._core.counting import *  # noqa: F403
from poprisk._core.lists import *  # noqa: F403
from poprisk._core.losses import *  # noqa: F403
from poprisk._core.numbering import *  # noqa: F403
from poprisk._core.populations import *  # noqa: F403
from poprisk._core.ranking import *  # noqa: F403
from poprisk._core.resampling import *  # noqa: F403
from poprisk._core.runtime import *  # noqa: F403
from poprisk._core.streaming import *  # noqa: F403
from poprisk._core.totals import *  # noqa: F403
from poprisk._core.transforms import *  # noqa: F403
