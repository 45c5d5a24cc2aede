from perdure.web.feature import Feature

FEATURE = Feature(
    "forks",
)
