// Where a message is written. It is cleared only once the server has it.

import { fileChip, partOf, requireRoomFor } from "./attachments.js";
import { fill, h } from "./dom.js";
import { drafts } from "./drafts.js";
import { explained } from "./refusals.js";
import { button, iconButton, notice, select } from "./widgets.js";

const unsentFiles = new Map(); // By the draft's key. They outlast a change of page, but no reload.

/** `draftKey()` names where the text, the model and the files are kept meanwhile. */
export function composer({ draftKey, models, send, stop }) {
  let key = draftKey();
  const draft = drafts.get(key) ?? {};
  /** @type {File[]} */
  let files = (draft.files && unsentFiles.get(key)) ?? [];
  const [problem, chips] = [h(".problem"), h(".row.chips")];
  const text = h("textarea", { rows: 1, ariaLabel: "Message", value: draft.text, oninput: keep });
  const model = select(new Map(models.map((name) => [name, name])), {
    ariaLabel: "Model",
    value: models.includes(draft.model) ? draft.model : undefined,
    onchange: keep,
  });
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const sendButton = button("Send", submit, { kind: "primary", symbol: "send", bare: true });
  const stopButton = button("Stop", stop, { symbol: "stop" });
  const chosenModel = () => (model.selectedIndex > 0 ? model.value : undefined);

  function keep() {
    const names = files.map(({ name }) => name);
    const isEmpty = !text.value && !names.length && !chosenModel();
    drafts.set(key, isEmpty ? undefined : { text: text.value, model: chosenModel(), files: names });
    unsentFiles.set(key, files);
  }

  function attach(chosen) {
    files = chosen;
    const drop = (file) => attach(files.filter((other) => other !== file));
    fill(chips, files.map((file) => fileChip(file.name, () => drop(file))));
    keep();
  }

  async function submit() {
    const [typed, sent] = [text.value, files];
    if (!typed.trim() && !sent.length) return;
    try {
      const parts = await Promise.all(sent.map(partOf));
      const said = typed.trim() ? [{ type: "text", text: typed }] : [];
      await send(parts.length ? [...said, ...parts] : typed);
    } catch (error) {
      return fill(problem, notice("bad", explained(error)));
    }
    fill(problem);
    if (text.value.startsWith(typed)) text.value = text.value.slice(typed.length);
    attach(files.filter((file) => !sent.includes(file)));
  }

  function take(event, given) {
    if (!given?.length) return;
    event.preventDefault();
    fill(problem);
    for (const file of given) {
      try {
        requireRoomFor(file, files);
        attach([...files, file]);
      } catch (error) {
        problem.append(notice("bad", error.message));
      }
    }
  }

  picker.onchange = (event) => {
    take(event, picker.files);
    picker.value = "";
  };
  text.onpaste = (event) =>
    event.clipboardData?.types.includes("text/plain") || take(event, event.clipboardData?.files);
  text.ondrop = (event) => take(event, event.dataTransfer?.files);
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    sendButton.click();
  };

  if (draft.files?.length > files.length)
    fill(problem, notice("warn", `A reload keeps no files. Attach again: ${draft.files.join(", ")}`));
  attach(files);
  const tools = h(
    ".row",
    iconButton("Attach files", "attach", () => picker.click()),
    models.length > 1 && model,
    picker,
  );
  const buttons = h(".row.spread", tools, h(".row", stopButton, sendButton));
  const [card, why] = [h(".card", chips, text, buttons), h(".problem")];

  /** `closed` says why nothing can be sent. What was typed then stays, to be copied. */
  function update({ running, placeholder, closed }) {
    if (key !== draftKey()) {
      drafts.set(key, undefined);
      key = draftKey();
      keep();
    }
    stopButton.hidden = !running;
    text.placeholder = placeholder;
    text.readOnly = buttons.hidden = problem.hidden = Boolean(closed);
    card.hidden = Boolean(closed) && !text.value;
    if (why.textContent !== (closed || "")) fill(why, closed && notice("plain", closed));
  }

  const element = h(".composer", why, problem, card);
  return { element, update, chosenModel, focus: () => text.focus() };
}
