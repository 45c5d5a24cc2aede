"""However a client adds, edits, regenerates and forks, each message is stored once, in a tree."""

import itertools
import sqlite3
from contextlib import closing

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from perdure.core.values import new_id
from tests.support import user_message

MOVES = st.tuples(
    st.sampled_from(["say", "say", "edit", "regenerate", "return", "fork"]),
    st.integers(0, 99),  # Where.
    st.sampled_from([1, 3, 99]),  # How many of its messages the client sends.
)
numbers = itertools.count()


def texts(messages):
    return [message["content"] for message in messages]


class Conversation:
    """A client that knows what its thread must hold: `branch`, and `size` messages in all."""

    def __init__(self, server, model):
        self.server, self.model, self.thread = server, model, new_id()
        self.branch, self.earlier, self.size = [], [], 0

    def run(self, history, sent, added):
        answer = f"answer {next(numbers)}"
        self.model.reply(answer)
        events = self.server.chat(None, threadId=self.thread, messages=history[-sent:])
        assert events.outcome == "success", events[-1]
        assert self.model.last.texts("user", "assistant") == texts(history)
        name = events.of("TEXT_MESSAGE_START")[0]["messageId"]
        self.branch = [*history, {"id": name, "role": "assistant", "content": answer}]
        self.earlier.append(self.branch)
        self.size += added + 1

    def move(self, kind, where, sent):
        said = user_message(f"question {next(numbers)}")
        at = 2 * (where % (len(self.branch) // 2)) if self.branch else 0
        if kind == "say":
            self.run([*self.branch, said], sent, 1)
        elif kind == "edit":
            self.run([*self.branch[:at], said | {"id": self.branch[at]["id"]}], sent, 1)
        elif kind == "regenerate":
            self.run(self.branch[: at + 1], sent, 0)
        elif kind == "return":  # To a branch that was left, which the client must then name.
            self.run([*self.earlier[where % len(self.earlier)], said], max(sent, 2), 1)
        else:
            body = {"messageId": self.branch[at + 1]["id"]}
            self.thread = self.server.json("POST", f"/api/threads/{self.thread}/fork", body)["id"]
            self.branch = self.branch[: at + 2]
            self.earlier, self.size = [self.branch], at + 2


def test_a_thread_is_a_tree_of_what_was_said(project, host, model, tmp_path):
    file = tmp_path / "threads.db"
    server = host(project(), database_url=f"sqlite:///{file}")

    @settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=HealthCheck)
    @given(st.sampled_from([1, 6]), st.lists(MOVES, min_size=5, max_size=10))
    def holds(turns, moves):
        model.queued.clear()
        talk = Conversation(server, model)
        for move in [("say", 0, 99)] * turns + moves:
            talk.move(*move)
        shown = server.json("GET", f"/api/threads/{talk.thread}/messages")["items"]
        assert [{k: m[k] for k in ("id", "role", "content")} for m in shown] == talk.branch
        with closing(sqlite3.connect(file)) as db:
            rows = db.execute(
                "SELECT seq, messages.parent FROM messages JOIN threads ON key = thread_key "
                "WHERE threads.id = ? ORDER BY seq",
                [talk.thread],
            ).fetchall()
        assert [seq for seq, _ in rows] == list(range(1, talk.size + 1))
        assert all(parent < seq for seq, parent in rows)

    holds()
