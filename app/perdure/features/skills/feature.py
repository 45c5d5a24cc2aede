from perdure.features.skills.capability import skills
from perdure.features.skills.routes import router
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature("skills", capabilities={Stage.INSTRUCT: skills}, routers=[router])
