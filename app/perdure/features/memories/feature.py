from perdure.features.memories import store
from perdure.features.memories.capability import remembering
from perdure.features.memories.masking import keep_masking
from perdure.features.memories.personal import PERSONAL
from perdure.features.memories.routes import router
from perdure.features.memories.tools import FORGET, RECALL, REMEMBER
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "memories",
    capabilities={Stage.PROVIDE: remembering},
    tools=[REMEMBER, RECALL, FORGET],
    routers=[router],
    start=keep_masking,
    forget_agent=store.forget_agent,
    needed_by=lambda agent: "remember" if agent.remember else None,
    personal=PERSONAL,
)
