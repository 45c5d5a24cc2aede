from perdure.features.delegates.capability import delegated, delegates
from perdure.features.delegates.child import become_helper
from perdure.features.delegates.tools import SPAWN
from perdure.run.capability import Stage
from perdure.run.inheritance import may_delegate
from perdure.web.feature import Feature

FEATURE = Feature(
    "delegates",
    capabilities={Stage.CONFINE: delegated, Stage.PROVIDE: delegates},
    prepares={Stage.CONFINE: become_helper},
    tools=[SPAWN],
    needed_by=lambda agent: "delegates" if may_delegate(agent) else None,
)
