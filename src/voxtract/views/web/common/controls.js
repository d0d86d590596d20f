// A page's keys do the same wherever the focus is. Tab and Enter still reach and work every control.
import { $ } from "common/page.js";

const PART_OF_A_NUMBER = /^[\d.,-]$/;
let byPointer = false;

export function onKeys(actions) {
  function actionOf({ key, target, ctrlKey, metaKey, altKey }) {
    const typed = target.matches?.("input[type=text]") && PART_OF_A_NUMBER.test(key);
    return ctrlKey || metaKey || altKey || typed ? undefined : actions[key?.length === 1 ? key.toLowerCase() : key];
  }
  addEventListener("keydown", (event) => {
    byPointer = false;
    const action = actionOf(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  // A button is clicked as Space is released.
  addEventListener("keyup", (event) => actionOf(event) && event.preventDefault());

  // A control that was clicked gives the focus back, or Enter would repeat it and a letter would choose from it.
  addEventListener("pointerdown", () => {
    byPointer = true;
  });
  addEventListener("click", ({ target }) => byPointer && target.closest?.("button")?.blur());
  addEventListener("change", ({ target }) => byPointer && target.matches("select") && target.blur());
}

// For each button's id, what it does.
export function onClicks(actions) {
  for (const [id, action] of Object.entries(actions)) $(id).onclick = () => action();
}

export const setPressed = (button, pressed) => button.setAttribute("aria-pressed", pressed);
