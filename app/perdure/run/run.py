"""A run in progress, as the loop and the capabilities see it."""

from collections.abc import Sequence
from dataclasses import dataclass

from perdure.core.model import Model, SystemPart
from perdure.run.facts import Facts
from perdure.run.metering import Meter
from perdure.run.toolbox import Toolbox


@dataclass(frozen=True, slots=True, kw_only=True, eq=False)
class Run(Facts):
    """Nothing here changes. All that does is in its `record`."""

    model: Model
    system: Sequence[SystemPart]  # The agent's own, without the capabilities' sections.
    toolbox: Toolbox
    meter: Meter
