// Files in messages, going both ways.

import { base64, request } from "./api.js";
import { h, icon } from "./dom.js";
import { words } from "./format.js";
import { button } from "./widgets.js";

const PICTURE = /^image\/(png|jpeg|gif|webp)$/;
const STORED = /\/api\/(threads\/[^/?#\\]+\/attachments\/\d+\/\d+)$/;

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

/** The part with its bytes in place of a link, for sending again. */
export async function resendable(part) {
  if (!isHeld(part.source)) return part;
  const value = await base64(new Blob([await bytesOf(part.source)]));
  return { ...part, source: { ...part.source, type: "data", value } };
}

export function externalLink(address, label = address) {
  if (!/^https?:\/\//i.test(address)) return h("span", label);
  return h("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, label);
}

export function attachment({ type, source, metadata }) {
  const name = String(metadata?.filename ?? words(type));
  if (!isHeld(source)) return h(".chip", icon("file"), externalLink(source.value));
  const address = async (mediaType) =>
    URL.createObjectURL(new Blob([await bytesOf(source)], { type: mediaType }));
  if (PICTURE.test(source.mimeType)) {
    const picture = h("img.picture", { alt: name, onload: () => URL.revokeObjectURL(picture.src) });
    address(source.mimeType).then(
      (src) => (picture.src = src),
      () => {},
    );
    return picture;
  }
  const save = async () => {
    const href = await address("application/octet-stream");
    h("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  };
  return button(name, save, { kind: "chip", symbol: "file" });
}
