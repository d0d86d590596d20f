// Correcting with the pointer. A drag moves the mark that it starts on, and a click elsewhere the one that is aimed at.
import { $, trouble } from "common/page.js";
import { drawClip, shown } from "corpus/clip.js";
import { correct, measuresOf, shownValue } from "corpus/measures.js";
import { aimKind, changed, state } from "corpus/state.js";

const [GRIP, LEAST_DRAG] = [9, 3]; // pixels
const canvas = $("clip");
let held = null;

function isOnPicture(event) {
  const measures = shown ? measuresOf(shown.token) : [];
  return measures.length > 0 && (shown.spectrum.holds(event) || (measures[0].isTime && shown.wave.holds(event)));
}

// The place among the token's measures of the mark under the pointer, or -1.
function markUnder({ offsetX, offsetY }) {
  const { token, spectrum } = shown;
  const distances = measuresOf(token).map(({ name, isTime }) => {
    const value = shownValue(token, name) ?? Infinity;
    return isTime
      ? Math.abs(spectrum.x(value) - offsetX)
      : Math.hypot(spectrum.x(token.time) - offsetX, spectrum.y(value) - offsetY);
  });
  return distances.indexOf(Math.min(...distances.filter((each) => each <= GRIP), GRIP + 1));
}

function valueAt({ offsetX, offsetY }) {
  const { name, isTime, decimals } = held.measure;
  return {
    [name]: isTime ? Number(shown.spectrum.xAt(offsetX).toFixed(decimals)) : Math.round(shown.spectrum.yAt(offsetY)),
  };
}

canvas.onpointerdown = (event) => {
  if (event.button || !isOnPicture(event)) return;
  const place = markUnder(event);
  if (place >= 0) state.aims[aimKind()] = place;
  const measure = measuresOf(shown.token)[state.aims[aimKind()]];
  // A click on a mark only aims at it.
  held = { token: shown.token, measure, from: [event.offsetX, event.offsetY], moves: place < 0 };
  canvas.setPointerCapture(event.pointerId);
};

canvas.onpointermove = (event) => {
  if (held && held.token === shown?.token) {
    held.moves ||= Math.hypot(event.offsetX - held.from[0], event.offsetY - held.from[1]) > LEAST_DRAG;
    if (held.moves) drawClip(valueAt(event));
  } else canvas.style.cursor = !isOnPicture(event) ? "" : markUnder(event) < 0 ? "crosshair" : "grab";
};

function release(event) {
  if (!held) return;
  if (event.type === "pointerup" && held.moves && held.token === shown?.token)
    trouble(correct(held.token, valueAt(event)) ?? "");
  held = null;
  changed();
}
canvas.onpointerup = canvas.onpointercancel = release;
