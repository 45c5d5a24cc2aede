from tests.support import bank, call, perdure


def test_a_contributor_is_not_asked_anothers_question(project, host, model):
    alice = host(project(bank.FILES), users=True)
    model.reply(call("refund", to="cy"))
    alice.chat(threadId="t")
    alice.json("PUT", "/api/threads/t/access/bob", {"level": "contribute"})

    def chat(key):
        return perdure("chat", "--url", alice.url, "--thread", "t", "--key", key).stderr

    shown_to_bob = chat("bob@acme")

    assert "[y]es" not in shown_to_bob
    assert "Waiting for alice to answer" in shown_to_bob
    assert "[y]es" in chat("alice@acme")
    assert "[y]es" in chat("root@acme!")
