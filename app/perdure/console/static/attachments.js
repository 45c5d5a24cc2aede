// Files in messages, going both ways.

import { base64, request, server } from "./api.js";
import { h, icon } from "./dom.js";
import { save } from "./download.js";
import { megabytes, words } from "./format.js";
import { button, iconButton } from "./widgets.js";

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
const STORED = /\/api\/(threads\/[^/?#\\]+\/attachments\/\d+\/\d+)$/;

/** Files travel in base64, which takes four bytes for three. */
export function requireRoomFor(file, others) {
  const room = server.maxRequestBytes * 0.75;
  if (others.reduce((sum, { size }) => sum + size, file.size) < room) return;
  const limit = `a message can carry ${megabytes(room)} in all`;
  throw new Error(`${file.name} was not attached: it is ${megabytes(file.size)}, and ${limit}.`);
}

export const fileChip = (name, drop) =>
  h(".chip", icon("file"), h("span.clip", name), iconButton(`Remove ${name}`, "close", drop));

export async function partOf(file) {
  const mimeType = file.type || "text/plain";
  const kind = mimeType.match(/^(image|audio|video)\//)?.[1] ?? "document";
  const source = { type: "data", value: await base64(file), mimeType };
  return { type: kind, source, metadata: { filename: file.name } };
}

export const filesOf = (content) =>
  Array.isArray(content) ? content.filter((part) => part.source) : [];

const isHeld = ({ type, value }) => type === "data" || (type === "url" && STORED.test(value));

// Only ever from this server: an address in a message is not one to load, or to send a key to.
async function bytesOf({ type, value }) {
  if (type === "data") return Uint8Array.from(atob(value), (letter) => letter.charCodeAt(0));
  return (await request("GET", value.match(STORED)[1])).arrayBuffer();
}

export function externalLink(address, label = address) {
  if (!/^https?:\/\//i.test(address)) return h("span", label);
  return h("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, label);
}

export const nameOf = ({ type, metadata }) => String(metadata?.filename ?? words(type));

export function attachment(part) {
  const [name, { source }] = [nameOf(part), part];
  if (!isHeld(source)) return h(".chip", icon("file"), externalLink(source.value));
  const blob = async (mediaType) => new Blob([await bytesOf(source)], { type: mediaType });
  if (PICTURE.test(source.mimeType)) {
    const picture = h("img.picture", { alt: name, onload: () => URL.revokeObjectURL(picture.src) });
    blob(source.mimeType).then(
      (image) => (picture.src = URL.createObjectURL(image)),
      () => {},
    );
    return picture;
  }
  const keep = async () => save(await blob("application/octet-stream"), name);
  return button(name, keep, { kind: "chip", symbol: "file" });
}
