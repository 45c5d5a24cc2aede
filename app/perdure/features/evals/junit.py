"""A report for a CI system: a suite for each variant, and a test for each case."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree

from perdure.features.evals.printing import details
from perdure.features.evals.report import VariantResult

NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def as_junit(variants: Sequence[VariantResult]) -> str:
    root = ElementTree.Element("testsuites")
    for variant in variants:
        suite = ElementTree.SubElement(root, "testsuite", name=variant.name)
        for case in variant.cases:
            test = ElementTree.SubElement(suite, "testcase", name=case.name)
            test.set("classname", f"{variant.name}.{case.agent}")
            test.set("time", f"{sum(each.seconds for each in case.tries):.3f}")
            if failed := [each for each in case.tries if not each.passed]:
                kind = "error" if all(each.error for each in failed) else "failure"
                message = f"{case.passed} of {len(case.tries)} passed. {failed[0].reasons[0]}"
                problem = ElementTree.SubElement(test, kind, message=message)
                problem.text = "\n\n".join("\n".join(details(each)) for each in failed)
        suite.set("tests", str(len(variant.cases)))
        suite.set("failures", str(len(suite.findall("*/failure"))))
        suite.set("errors", str(len(suite.findall("*/error"))))
        suite.set("time", f"{variant.seconds:.3f}")
    ElementTree.indent(root)
    text = NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
