// The list of tokens. Only the rows in view exist, so it is as quick with a hundred thousand as with ten.
import { $, clamp, data, element } from "common/page.js";
import { isCorrected, shownValue, statusOf, summaryOf } from "corpus/measures.js";
import { seen } from "corpus/seen.js";
import { onChange, state } from "corpus/state.js";

const ROW = 24; // pixels, as in the style sheet
const NUMBERS = data.kind === "vowel" ? [1, 4, 5] : [1]; // the columns that hold them
const box = $("scroll");
const [above, below] = [element("tr"), element("tr")]; // which stand in for the rows out of view
const rows = [];

function hertz(token, name) {
  const sd = isCorrected(token, name) ? null : token[`${name}_sd`];
  return (shownValue(token, name)?.toFixed(1) ?? "") + (sd === null ? "" : ` ± ${sd.toFixed(1)}`);
}

function cellsOf(token) {
  const values = data.kind === "vowel" ? [hertz(token, "F1"), hertz(token, "F2")] : [summaryOf(token)];
  return [
    seen.has(token) ? "✓" : "",
    token.doubt.toFixed(1),
    token.label,
    token.word,
    ...values,
    token.file,
    statusOf(token),
  ];
}

// Rows are filled again and never replaced, or a click could lose its row between the press and the release.
function fill(row, token) {
  row.hidden = !token;
  row.token = token;
  if (!token) return;
  cellsOf(token).forEach((text, n) => {
    const cell = row.cells[n] ?? Object.assign(row.insertCell(), { className: NUMBERS.includes(n) ? "number" : "" });
    if (cell.textContent !== (text ?? "")) cell.textContent = text;
  });
  row.className = `token${statusOf(token) === "rejected" ? " rejected" : ""}`;
  row.title = `${token.file}, ${token.speaker}, at ${token.time.toFixed(3)} s`;
  row.setAttribute("aria-selected", token === state.token);
}

function draw() {
  const count = Math.ceil(box.clientHeight / ROW) + 4;
  while (rows.length < count) rows.push($("rows").insertBefore(element("tr"), below));
  const first = clamp(Math.floor(box.scrollTop / ROW) - 2, 0, Math.max(state.listed.length - rows.length, 0));
  above.style.height = `${first * ROW}px`;
  below.style.height = `${Math.max(state.listed.length - first - rows.length, 0) * ROW}px`;
  for (const [n, row] of rows.entries()) fill(row, state.listed[first + n]);
}

// The token in hand stays in view, under the heading and with the next below it.
function follow() {
  const top = state.listed.indexOf(state.token) * ROW;
  box.scrollTop = clamp(box.scrollTop, top + 3 * ROW - box.clientHeight, top);
  draw();
}

export function onPick(pick) {
  $("rows").onclick = ({ target }) => target.closest("tr")?.token && pick(target.closest("tr").token);
}

$("rows").append(above, below);
box.onscroll = draw;
new ResizeObserver(follow).observe(box);
onChange(() => {
  const { token, listed } = state;
  $("position").textContent = token ? `Token ${listed.indexOf(token) + 1} of ${listed.length}` : "No tokens";
  draw();
  follow();
});
