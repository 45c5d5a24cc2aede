from perdure.features.memories.capability import memories
from perdure.features.memories.masking import keep_masking
from perdure.features.memories.routes import router
from perdure.run.capability import Stage
from perdure.web.feature import Feature

FEATURE = Feature(
    "memories", capabilities={Stage.PROVIDE: memories}, routers=[router], start=keep_masking
)
