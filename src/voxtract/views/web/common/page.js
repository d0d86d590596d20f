// The page's data, its elements, and its messages.
export const $ = (id) => document.getElementById(id);
export const data = JSON.parse($("data").textContent);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const counted = (count, thing) => `${count} ${thing}${count === 1 ? "" : "s"}`;

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Why the last action failed; with no text, the message goes.
export function trouble(text = "") {
  $("trouble").textContent = text;
  $("trouble").hidden = !text;
}

// A note stays until it is dismissed, and is not repeated.
export function note(text) {
  if (![...$("noted").children].some((each) => each.textContent === text)) $("noted").prepend(element("p", {}, text));
  $("notes").hidden = false;
}

$("dismiss").onclick = () => {
  $("notes").hidden = true;
  $("noted").replaceChildren();
};

// The first index whose value is over `value`.
export function after(sorted, value) {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (sorted[middle] > value) high = middle;
    else low = middle + 1;
  }
  return low;
}

// The least and greatest of the values that are numbers, or those of `otherwise` if none is.
export function extent(values, otherwise) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : otherwise;
}
