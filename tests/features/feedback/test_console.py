from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from tests.features.feedback.test_feedback import answer_of


@pytest.mark.uses("evals")
def test_ratings_are_counted_and_a_bad_one_becomes_a_case(project, host, visit):
    server = host(project())
    server.json("PUT", answer_of(server.chat("Fine")), {"score": 1})
    bad = server.chat("Where is my parcel?", threadId="t")
    server.json("PUT", answer_of(bad), {"score": -1, "comment": "<i>No</i> answer"})
    console = visit(server, "feedback")
    page = console.page

    def downloaded():
        console.click("Make a case")
        with page.expect_download() as saved:
            console.click("Download")
        return yaml.safe_load(Path(saved.value.path()).read_text(encoding="utf-8"))

    expect(page.locator("tbody .number")).to_have_text(["1", "1", "50%"])
    console.field("Score").select_option("-1")
    expect(page.locator(".item")).to_have_count(1)
    console.sees("<i>No</i> answer")
    case = downloaded()
    assert case["input"] == "Where is my parcel?" and "<i>No</i>" in case["expect"]["rubric"][0]

    console.follow("Where is my parcel?")
    expect(console.answers).to_have_text(["OK"])
    assert downloaded() == case
