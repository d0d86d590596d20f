// A blind test. Its order outlasts the unveiling, and a reload, so that the listener can see what each sound was.
import { $ } from "common/page.js";
import { ofThisTab, pageKey } from "common/storage.js";

const groups = [...document.querySelectorAll(".cards")].map((box) => ({ box, cards: [...box.children] }));
const KEY = pageKey(`blind ${groups.map(({ cards }) => cards.length)}`);
let state = ofThisTab.get(KEY) ?? { blind: false, orders: null };

function shuffled(count) {
  const lots = Array.from({ length: count }, Math.random);
  return [...lots.keys()].sort((a, b) => lots[a] - lots[b]);
}

function render() {
  const { blind, orders } = state;
  $("blind").checked = blind;
  $("unshuffle").hidden = blind || !orders;
  document.body.classList.toggle("blind", blind);
  groups.forEach(({ box, cards }, group) => {
    (orders?.[group] ?? [...cards.keys()]).forEach((n, place) => {
      cards[n].querySelector(".alias").textContent = orders ? `Sound ${place + 1}${blind ? "" : ": "}` : "";
      box.append(cards[n]);
    });
  });
}

function change(blind, orders) {
  state = { blind, orders };
  ofThisTab.set(KEY, state);
  for (const audio of document.querySelectorAll("audio")) {
    audio.pause();
    Object.assign(audio, { currentTime: 0, volume: 1, muted: false, playbackRate: 1 });
  }
  render();
}

$("blind").onchange = () => {
  const blind = $("blind").checked;
  change(blind, blind ? groups.map(({ cards }) => shuffled(cards.length)) : state.orders);
};
$("unshuffle").onclick = () => change(false, null);
addEventListener("pageshow", render);
render();
