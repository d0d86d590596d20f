// The bulk of a page comes in parts, from the page itself or from a folder beside it.
import { $, data, element, note } from "common/page.js";

const MOST_PARTS = 24; // in memory
const loaded = new Map();
const awaited = new Map();

export function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return bytes;
}

export function unpack(packed) {
  const restored = (kind, content) => (kind === "JSON" ? content : new window[`${kind}Array`](bytesOf(content).buffer));
  return Object.fromEntries(Object.entries(packed).map(([name, each]) => [name, restored(...each)]));
}

// A page from disk may not fetch, but it may load a script, which calls this.
window.voxtractPart = (name, packed) => {
  for (const resolve of awaited.get(name).splice(0)) resolve(unpack(packed));
};

function load(name, resolve) {
  if (!data.folder) return resolve(unpack(JSON.parse($(`part-${name}`).textContent)));
  const script = element("script", { src: `${data.folder}${name}.js` });
  awaited.set(name, [...(awaited.get(name) ?? []), resolve]);
  script.onload = () => script.remove();
  script.onerror = () =>
    note(`This page needs the folder ${decodeURIComponent(data.folder)} beside it. If it was made again, reload it.`);
  document.head.append(script);
}

export function part(name) {
  const found = loaded.get(name) ?? new Promise((resolve) => load(name, resolve));
  loaded.delete(name);
  loaded.set(name, found);
  if (loaded.size > MOST_PARTS) loaded.delete(loaded.keys().next().value);
  return found;
}
