"""A report for people to read."""

from collections.abc import Iterator

from perdure.core.values import dumps
from perdure.features.evals.report import CaseResult, Comparison, Report, Try, VariantResult

LONGEST_LINE = 300
BY_CHANCE = 0.05


def as_text(report: Report) -> str:
    several = len(report.variants) > 1
    parts = [
        *(_failure(case) for case in report.variants[-1].cases if case.pass_rate < 1),
        _table(report),
        *(_summary(variant, several) for variant in report.variants),
        *map(_comparison, report.comparisons),
    ]
    return "\n\n".join("\n".join(map(_printable, lines)) for lines in parts)


def details(one: Try) -> list[str]:
    notes = {True: "  (the case states no result for it)", False: ""}
    calls = (f"Called {c.name} {_cut(dumps(c.arguments))}{notes[c.unanswered]}" for c in one.calls)
    return [*one.reasons, *calls, *([f"Answered {_cut(one.answer)}"] if one.answer else ())]


def _cut(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}..."


def _printable(line: str) -> str:
    """A model's words must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in line).rstrip()


def _failure(case: CaseResult) -> list[str]:
    failed = [each for each in case.tries if not each.passed]
    how_often = f" in {len(failed)} of {len(case.tries)} tries" if len(case.tries) > 1 else ""
    return [f"FAILED {case.name}{how_often}", *(f"  {line}" for line in details(failed[0]))]


def _table(report: Report) -> Iterator[str]:
    variants = [{case.name: case for case in variant.cases} for variant in report.variants]
    change = {name: "better" for last in report.comparisons[-1:] for name in last.better}
    change |= {name: "worse" for last in report.comparisons[-1:] for name in last.worse}
    rows = [["", *(variant.name for variant in report.variants), "", "", ""]]
    for name, case in variants[-1].items():
        seconds = sum(each.seconds for each in case.tries) / len(case.tries)
        judged = "model-judged" if any(each.model_judged for each in case.tries) else ""
        notes = " ".join(filter(None, [change.get(name), judged]))
        scores = (_score(cases.get(name)) for cases in variants)
        rows.append([name, *scores, _dollars(case.cost_usd, ""), f"{seconds:.1f} s", notes])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows[len(variants) == 1 :]:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width)


def _score(case: CaseResult | None) -> str:
    if case is None:
        return "-"
    if len(case.tries) > 1:
        return f"{case.passed}/{len(case.tries)}"
    return "pass" if case.passed else "ERROR" if case.tries[0].error else "FAIL"


def _dollars(cost: float | None, unknown: str = "an unknown amount") -> str:
    return unknown if cost is None else f"${cost:.4f}" if cost else "$0"


def _summary(variant: VariantResult, named: bool) -> Iterator[str]:
    tries, (low, high) = variant.tries, variant.interval
    passed = f"{sum(each.passed for each in tries)} of {len(tries)} passed"
    rate = f"{variant.pass_rate:.0%} (95% interval {low:.0%} to {high:.0%})"
    yield f"{variant.name}: {passed}, {rate}." if named else f"{passed}: {rate}."
    yield (
        f"It cost {_dollars(variant.cost_usd)} for {sum(each.tokens for each in tries):,} tokens, "
        f"and took {variant.seconds:.1f} s. The median try took {variant.median_seconds:.1f} s."
    )
    if errors := sum(bool(each.error) for each in tries):
        yield f"Tries that ended in an error, and count as not passed: {errors}."
    if judges := ", ".join(sorted({each.model for each in variant.judgements})):
        count, cost = sum(bool(each.model_judged) for each in tries), variant.judge_cost_usd
        yield f"Model-judged: {count} of the tries, by {judges}, for {_dollars(cost)} more."


def _comparison(each: Comparison) -> Iterator[str]:
    split = f"{len(each.better)} better, {len(each.worse)} worse, {each.same} the same"
    yield f"{each.variant} against {each.against}: {split}."
    if each.better or each.worse:
        verdict = "is unlikely to be chance" if each.p_value < BY_CHANCE else "could be chance"
        yield f"That {verdict} (sign test, p = {each.p_value:.2g})."
