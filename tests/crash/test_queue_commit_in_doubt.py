"""A connection is lost in the commit with which a replica takes a run from the queue."""

from tests.support import Hold, wait_for
from tests.support.proxy import Proxy

WHAT_IT_TOOK = (b"SELECT", b"owner_xid =", b"queue_name =", b"PENDING")


class LateDequeue(Proxy):
    """Once armed, hangs up on the next commit that takes a run, and holds that commit back."""

    armed = asked_about = False

    async def _requests(self, link, reader):
        read, taking = reader.read, False

        async def watching(size):
            nonlocal taking
            data = await read(size)
            if self.armed and b"workflow_status SET" in data and b"started_at_epoch_ms=" in data:
                taking = b"PENDING" in data and b"ENQUEUED" in data
            elif self.armed and taking and b"COMMIT" in data:
                self.armed = False
                self.silence_at(b"COMMIT", delivered=False, hang_up=True)
            elif self.sprung.is_set() and all(word in data for word in WHAT_IT_TOOK):
                taking = True
            elif self.sprung.is_set() and taking:  # It has read what it took, and found nothing.
                self.asked_about = True
            return data

        reader.read = watching
        await super()._requests(link, reader)


def test_a_dequeue_that_commits_after_its_connection_was_lost_strands_nothing(
    project, host, model, postgres_url
):
    with LateDequeue(postgres_url) as proxy:
        server, hold = host(project(), database_url=proxy.url, background_concurrency=1), Hold()
        model.reply(hold, "OK")
        server.submit("first")
        hold.wait()
        waiting = [server.submit(text)["runId"] for text in ("caught", "next")]
        proxy.armed = True
        hold.release()
        wait_for(lambda: proxy.asked_about)

        proxy.deliver_late()

        assert [server.wait_for_run(one)["status"] for one in waiting] == ["completed"] * 2
        server.stop()
