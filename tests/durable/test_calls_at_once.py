"""Neighbouring reads run together, and everything looks as if they had not."""

import pytest

TOOLS = """
@tool(effect="read")
def look(order: int) -> str:
    return act(f"look{order}")

@tool
def pay(order: int) -> str:
    return act(f"pay{order}")

@tool(effect="read")
async def note(order: int, ctx: ToolContext) -> str:
    ctx.state.setdefault("shared" if order < 3 else f"own{order}", []).append(order)
    return act(f"note{order}")
"""


@pytest.mark.parametrize("bound", [2, 8])
def test_reads_overlap_up_to_the_bound_and_keep_their_order(desk, host, bound):
    server = host(desk.deploy(TOOLS), max_parallel_reads=bound)
    desk.hold("look1"), desk.hold("look2")
    live = server.open("look 1 & look 2 & look 3 & pay 4 & look 5")

    server.wait_for(lambda: len(desk.counts) >= min(bound, 3))
    assert set(desk.counts) == {"look1", "look2", "look3"} - ({"look3"} if bound == 2 else set())
    desk.release("look2")
    desk.wait("look3")
    assert "pay4" not in desk.counts
    desk.release("look1")

    assert live.finish().results == ["look1-ref", "look2-ref", "look3-ref", "pay4-ref", "look5-ref"]


def test_no_change_to_the_state_is_lost(desk, host):
    server = host(desk.deploy(TOOLS))

    server.chat("note 1 & note 2 & note 3", threadId="t")

    assert server.json("GET", "/api/threads/t")["state"] == {"shared": [1, 2], "own3": [3]}
    assert desk.counts == {"note1": 1, "note2": 2, "note3": 1}


def test_a_cancel_gives_each_read_one_result(desk, host):
    server = host(desk.deploy(TOOLS))
    desk.hold("look1")
    live = server.open("look 1 & look 2 & pay 3", runId="r")
    desk.wait("look1"), desk.wait("look2")

    server.json("POST", "/api/runs/r/cancel")

    results = live.finish().of("TOOL_CALL_RESULT")
    desk.release("look1")
    assert len(results) == len({result["toolCallId"] for result in results}) == 3
    assert "pay3" not in desk.counts
