// Going back in a thread: editing a message, and having a turn answered again.

import { fileChip, filesOf, nameOf } from "./attachments.js";
import { h } from "./dom.js";
import { textOf } from "./format.js";
import { ask, drafted, field, textarea } from "./forms.js";

function editMessage({ id, content }, send) {
  const files = new Set(filesOf(content));
  const control = textarea("text", { value: textOf(content), required: !files.size, rows: 6 });
  const chip = (file) => {
    const element = fileChip(nameOf(file), () => {
      files.delete(file);
      control.required = !files.size;
      control.focus();
      element.remove();
    });
    return element;
  };
  const help = "The thread goes on from here. Arrows lead back to this version.";
  const fields = [
    h(".row", [...files].map(chip)),
    drafted(`edit/${id}`, field("Message", control, help)),
  ];
  ask("Edit message", fields, "Send", ({ text }) => {
    const said = text.trim() ? [{ type: "text", text }] : [];
    return send(files.size ? [...said, ...files] : text, id);
  });
}

/** The owner may revise any turn, and a contributor their own latest. */
export function revising(transcript, send, me, owns) {
  const messages = [...transcript.messages.values()];
  const latest = messages.findLastIndex(({ role }) => role === "user");
  // Only a message sent from this page lacks its author.
  const ownTurn = new Set(
    (messages[latest]?.author ?? me.id) === me.id ? messages.slice(latest) : [],
  );
  const mayRevise = (message) => owns || ownTurn.has(message);
  const regenerate = (answer) => {
    const asked = messages.slice(0, messages.indexOf(answer)).findLast(({ role }) => role === "user");
    return send(asked.content, asked.id);
  };
  const last = messages.at(-1);
  const hasAnswer = latest >= 0 && last.role !== "user" && !last.calls.length;
  // Without an answer it goes on from its last step, so no call that has ended is made again.
  const retry = () => (hasAnswer ? regenerate(last) : send());
  return {
    mayRevise,
    regenerate,
    edit: (message) => editMessage(message, send),
    retry: latest >= 0 && mayRevise(last) ? retry : undefined,
    hasAnswer,
  };
}
