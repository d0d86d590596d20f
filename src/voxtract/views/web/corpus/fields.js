// Correcting by typing. A typed value counts as soon as the reviewer does anything else, and a slip changes nothing.
import { setPressed } from "common/controls.js";
import { $, trouble } from "common/page.js";
import { correct, isCorrected, measuresOf, shownValue, summaryOf } from "corpus/measures.js";
import { aimKind, changed, onChange, state } from "corpus/state.js";

const NUMBER = /^\d+([.,]\d*)?$/;
const fields = [0, 1, 2].map((place) => ({ input: $(`value-${place}`), button: $(`aim-${place}`) }));
const typed = new Map(); // the text of each measure that is not yet applied

function render() {
  const { token } = state;
  const measures = token ? measuresOf(token) : [];
  fields.forEach(({ input, button }, place) => {
    const measure = measures[place];
    input.parentNode.hidden = !measure;
    if (!measure) return;
    const value = shownValue(token, measure.name);
    const text = value === null ? "" : String(Number(value.toFixed(measure.decimals)));
    if (!typed.has(measure) && input.value !== text) input.value = text;
    input.className = isCorrected(token, measure.name) ? "corrected" : "";
    input.ariaLabel = input.title = `${measure.title} in ${measure.unit}`;
    button.textContent = measure.title;
    button.style.setProperty("--colour", measure.colour);
    setPressed(button, place === state.aims[aimKind()]);
  });
  $("summary").textContent = !token ? "" : measures.length === fields.length ? "Hz" : summaryOf(token);
}

// Gives the reason, if what is typed cannot be applied.
function apply() {
  const changes = {};
  for (const [{ name, title, unit }, text] of typed) {
    if (!NUMBER.test(text)) return `${title} must be a number in ${unit}${text ? `, not “${text}”` : ""}.`;
    changes[name] = Number(text.replace(",", "."));
  }
  const fault = typed.size ? correct(state.token, changes) : null;
  if (!fault) typed.clear();
  return fault;
}

export function dropTyping() {
  typed.clear();
  if (fields.some(({ input }) => input === document.activeElement)) document.activeElement.blur();
}

// Before any other action. Gives false after a slip, which is put back and explained.
export function finishTyping() {
  const [anyTyped, fault] = [typed.size > 0, apply()];
  dropTyping();
  trouble(fault ? `${fault} Nothing was changed.` : "");
  if (anyTyped) changed();
  return !fault;
}

export function aim(place) {
  if (state.token && measuresOf(state.token)[place]) state.aims[aimKind()] = place;
}

fields.forEach(({ input, button }, place) => {
  input.oninput = () => typed.set(measuresOf(state.token)[place], input.value.trim());
  input.onfocus = () => input.select();
  input.addEventListener("keydown", ({ key }) => key === "Enter" && finishTyping());
  // A value that is out of order stays in its field, since the next one to be typed may put it right.
  input.onblur = () => {
    if (!typed.size) return;
    trouble(apply() ?? "");
    changed();
  };
  button.onclick = () => {
    aim(place);
    changed();
  };
});
$("clip").addEventListener("pointerdown", finishTyping);
addEventListener("pagehide", apply);
onChange(render);
