"""What came of an eval, and the figures that follow from it. As JSON it is `--json`."""

import math
from collections.abc import Iterable
from pathlib import Path
from statistics import NormalDist, median
from typing import Any

from pydantic import Field, ValidationError, computed_field

from perdure.core.errors import ConfigError
from perdure.project.files import read_text
from perdure.project.problems import FileError
from perdure.run.caps import DECIMALS
from perdure.web.routing import Resource

Z = NormalDist().inv_cdf(0.975)
LARGEST_BASELINE = 256 << 20

# mypy: disable-error-code="prop-decorator"


def wilson(rate: float, count: int) -> tuple[float, float]:
    """The 95% interval. Unlike the normal one, it holds for few cases and for a rate of 1."""
    middle = rate + Z**2 / (2 * count)
    reach = Z * math.sqrt(rate * (1 - rate) / count + Z**2 / (4 * count**2))
    low, high = ((middle + side * reach) / (1 + Z**2 / count) for side in (-1, 1))
    return round(max(0.0, low), 4), round(min(1.0, high), 4)


def sign_test(better: int, worse: int) -> float:
    """How often a split as uneven as this would come by chance, either way."""
    changed = better + worse
    ways = sum(math.comb(changed, each) for each in range(min(better, worse) + 1))
    return min(1.0, 2 * ways / (1 << changed))


def _total(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), DECIMALS) if known else None


class Judgement(Resource):
    """A model's opinion, and no measurement."""

    rubric: str
    passed: bool
    reason: str
    model: str
    cost_usd: float | None


class CallMade(Resource):
    name: str
    arguments: Any
    unanswered: bool  # The case states no result for it, so the model was given an error.


class Try(Resource):
    error: str | None  # It could not be checked, and counts as not passed.
    failures: list[str]
    model_judged: list[Judgement]
    answer: str
    calls: list[CallMade]
    tokens: int
    cost_usd: float | None
    seconds: float

    @computed_field
    @property
    def passed(self) -> bool:
        return not self.reasons

    @property
    def reasons(self) -> list[str]:
        """Why it did not pass."""
        refused = (each for each in self.model_judged if not each.passed)
        judged = (f"Model-judged not to meet {j.rubric!r}: {j.reason}" for j in refused)
        return [*([f"Error: {self.error}"] if self.error else ()), *self.failures, *judged]


class CaseResult(Resource):
    name: str
    agent: str
    tries: list[Try]

    @computed_field
    @property
    def passed(self) -> int:
        return sum(each.passed for each in self.tries)

    @computed_field
    @property
    def pass_rate(self) -> float:
        return self.passed / len(self.tries)

    @computed_field
    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.pass_rate, len(self.tries))

    @computed_field
    @property
    def cost_usd(self) -> float | None:
        return _total(each.cost_usd for each in self.tries)


class VariantResult(Resource):
    name: str
    seconds: float
    cases: list[CaseResult]

    @property
    def tries(self) -> list[Try]:
        return [each for case in self.cases for each in case.tries]

    @property
    def judgements(self) -> list[Judgement]:
        return [judgement for each in self.tries for judgement in each.model_judged]

    @computed_field
    @property
    def pass_rate(self) -> float:
        return sum(case.passed for case in self.cases) / len(self.tries)

    @computed_field
    @property
    def interval(self) -> tuple[float, float]:
        """Over cases, since the tries of one case go together."""
        return wilson(self.pass_rate, len(self.cases))

    @computed_field
    @property
    def cost_usd(self) -> float | None:
        return _total(each.cost_usd for each in self.tries)

    @computed_field
    @property
    def judge_cost_usd(self) -> float | None:
        return _total(each.cost_usd for each in self.judgements)

    @computed_field
    @property
    def median_seconds(self) -> float:
        return median(each.seconds for each in self.tries)


class Comparison(Resource):
    """Over the cases that both have."""

    variant: str
    against: str
    better: list[str]
    worse: list[str]
    same: int
    p_value: float

    @classmethod
    def of(cls, variant: VariantResult, against: VariantResult) -> "Comparison":
        before = {case.name: case.pass_rate for case in against.cases}
        change = {c.name: c.pass_rate - before[c.name] for c in variant.cases if c.name in before}
        better = [name for name, by in change.items() if by > 0]
        worse = [name for name, by in change.items() if by < 0]
        return cls(
            variant=variant.name,
            against=against.name,
            better=better,
            worse=worse,
            same=len(change) - len(better) - len(worse),
            p_value=sign_test(len(better), len(worse)),
        )


class Report(Resource):
    variants: list[VariantResult] = Field(min_length=1)

    @computed_field
    @property
    def pass_rate(self) -> float:
        """Of the last, which is the candidate."""
        return self.variants[-1].pass_rate

    @computed_field
    @property
    def comparisons(self) -> list[Comparison]:
        return [Comparison.of(each, self.variants[0]) for each in self.variants[1:]]

    def reaches(self, least: float) -> bool:
        return round(self.pass_rate - least, 9) >= 0


def read_baseline(file: Path) -> VariantResult:
    try:
        last = Report.model_validate_json(read_text(file, LARGEST_BASELINE)).variants[-1]
    except FileError as error:
        raise ConfigError(f"{file}: {error.message}") from None
    except ValidationError:
        last = None
    if not (last and last.cases and all(case.tries for case in last.cases)):
        raise ConfigError(f"{file} is not a report from `perdure eval --json`.")
    return last.model_copy(update={"name": file.name})
