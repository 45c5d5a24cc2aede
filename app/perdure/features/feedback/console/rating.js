// Thumbs up and down under each answer.

import { all, put, remove } from "../../../console/static/api.js";
import { h, path } from "../../../console/static/dom.js";
import { answerActions } from "../../../console/static/extensions.js";
import { ask, drafted, field, textarea } from "../../../console/static/forms.js";
import { button, iconButton } from "../../../console/static/widgets.js";

const UP = "M4 11h3v9H4zM7 11l4-7c2 0 2.5 1.5 2 3l-.7 3H19l1 2-2.5 8H7";
const DOWN = "M4 13h3V4H4zM7 13l4 7c2 0 2.5-1.5 2-3l-.7-3H19l1-2-2.5-8H7";

/** @type {Map<string, Promise<Api["Rating"][]>>} One request serves all of a thread's answers. */
const reading = new Map();

function ratingsOn(threadId, me) {
  const ratings = reading.get(threadId) ?? all("feedback", { threadId, user: me.id });
  reading.set(threadId, ratings);
  return ratings.finally(() => reading.delete(threadId));
}

function ratingButtons({ threadId, messageId, me }) {
  const route = path`threads/${threadId}/messages/${messageId}/feedback`;
  /** @type {Api["Rating"] | null | undefined} */
  let given;

  function show(rating) {
    given = rating;
    up.ariaPressed = String(given?.score === 1);
    down.ariaPressed = String(given?.score === -1);
    comment.hidden = !given;
    element.classList.toggle("given", Boolean(given));
  }

  const rate = (score) => async () => {
    await known;
    const withdraws = given?.score === score;
    show(await (withdraws ? remove(route) : put(route, { score, comment: given?.comment })));
  };
  const say = () =>
    ask(
      "Comment on this answer",
      drafted(route, field("Comment", textarea("comment", { value: given?.comment }), "Admins can read it.")),
      "Save",
      (values) => put(route, { score: given?.score, ...values }).then(show),
    );
  const [up, down] = [iconButton("Good answer", UP, rate(1)), iconButton("Bad answer", DOWN, rate(-1))];
  const comment = button("Comment", say, { kind: "quiet" });
  const element = h(".rating", up, down, comment);
  show(undefined);
  const known = ratingsOn(threadId, me).then(
    (ratings) => show(ratings.find((each) => each.messageId === messageId)),
    () => {}, // The shell says so if the server is down.
  );
  return element;
}

answerActions.add({ name: "rating", show: ratingButtons });
