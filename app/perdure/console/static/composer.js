// Where a message is written. It is cleared only once the server has it.

import { partOf } from "./attachments.js";
import { fill, h, icon } from "./dom.js";
import { button, iconButton, notice } from "./widgets.js";

export function composer({ send, stop, extra }) {
  let files = [];
  const [problem, chips] = [h(".problem"), h(".row.chips")];
  const text = h("textarea", { rows: 1, ariaLabel: "Message" });
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const sendButton = button("Send", submit, { kind: "primary", symbol: "send", bare: true });
  const stopButton = button("Stop", stop, { symbol: "stop" });

  function attach(chosen) {
    files = chosen;
    const chip = (file) => {
      const drop = iconButton(`Remove ${file.name}`, "close", () =>
        attach(files.filter((other) => other !== file)),
      );
      return h(".chip", icon("file"), h("span.clip", file.name), drop);
    };
    fill(chips, files.map(chip));
  }

  async function submit() {
    const [typed, sent] = [text.value, files];
    if (!typed.trim() && !sent.length) return;
    try {
      const parts = await Promise.all(sent.map(partOf));
      const said = typed.trim() ? [{ type: "text", text: typed }] : [];
      await send(parts.length ? [...said, ...parts] : typed);
    } catch (error) {
      return fill(problem, notice("bad", error.message));
    }
    fill(problem);
    if (text.value.startsWith(typed)) text.value = text.value.slice(typed.length);
    attach(files.filter((file) => !sent.includes(file)));
  }

  function take(event, given) {
    if (!given.length) return;
    event.preventDefault();
    attach([...files, ...given]);
  }

  picker.onchange = (event) => {
    take(event, picker.files);
    picker.value = "";
  };
  text.onpaste = (event) =>
    event.clipboardData.types.includes("text/plain") || take(event, event.clipboardData.files);
  text.ondrop = (event) => take(event, event.dataTransfer.files);
  text.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    sendButton.click();
  };

  const tools = h(
    ".row",
    iconButton("Attach files", "attach", () => picker.click()),
    extra,
    picker,
  );
  const element = h(
    ".composer",
    problem,
    h(".card", chips, text, h(".row.spread", tools, h(".row", stopButton, sendButton))),
  );
  element.focus = () => text.focus();
  element.update = (running, name) => {
    stopButton.hidden = !running;
    text.placeholder = running ? "Add a message to this run" : `Message ${name}`;
  };
  return element;
}
