// What the two apps share: a thread in the address, a key for the tab, a tool and two forms.
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { z } from "zod";

const root = document.querySelector("main") as HTMLElement;
const key = sessionStorage.getItem("key");
location.hash ||= crypto.randomUUID();

export const threadId = location.hash.slice(1);
export const perdureUrl = root.dataset.perdureUrl;
export const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};

export const titleTool = {
  description: "Set the title of the browser's tab.",
  parameters: z.object({ title: z.string() }),
  async execute({ title }: { title: string }) {
    document.title = title;
    return "The title is set.";
  },
};

interface Asking<Answer> {
  text?: string;
  onAnswer: (answer: Answer) => unknown;
}

export function Approval({ text, onAnswer }: Asking<{ approved: boolean }>) {
  return (
    <fieldset>
      <legend>{text}</legend>
      <button type="button" onClick={() => onAnswer({ approved: true })}>
        Approve
      </button>
      <button type="button" onClick={() => onAnswer({ approved: false })}>
        Deny
      </button>
    </fieldset>
  );
}

export function Question({ text, onAnswer }: Asking<{ answer: string }>) {
  return (
    <form action={(form) => void onAnswer({ answer: String(form.get("answer")) })}>
      <label>
        {text} <input name="answer" required />
      </label>
    </form>
  );
}

export function show(app: ReactNode) {
  const signIn = ({ answer }: { answer: string }) => {
    sessionStorage.setItem("key", answer);
    location.reload();
  };
  createRoot(root).render(
    <StrictMode>
      <Question text="Your key, if the server asks for one:" onAnswer={signIn} />
      {app}
    </StrictMode>,
  );
}
