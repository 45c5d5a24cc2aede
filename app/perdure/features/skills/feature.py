from perdure.features.skills import store, tools
from perdure.features.skills.capability import skills
from perdure.features.skills.routes import router
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "skills",
    capabilities={Stage.INSTRUCT: skills},
    tools=[tools.LOAD, tools.READ_REFERENCE, tools.RUN_SCRIPT, tools.WRITE, tools.DELETE],
    routers=[router],
    console="perdure.features.skills",
    forget_agent=store.forget_agent,
)
