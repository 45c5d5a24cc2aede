from perdure.features.context_files.capability import context_files
from perdure.features.context_files.routes import router
from perdure.features.context_files.store import forget_agent
from perdure.features.context_files.tools import TOOLS
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "context_files",
    capabilities={Stage.PROVIDE: context_files},
    tools=TOOLS,
    routers=[router],
    forget_agent=forget_agent,
)
