import { call } from "../api.js";
import { button, field, form, h, report, show, submit, tabs, waiting } from "../dom.js";
import { BOARDS, gameSelect } from "../games.js";
import { keep, keepQuery, kept, remembered } from "../kept.js";
import { position } from "./position.js";
import { replay } from "./review.js";

const PARTS = [
  ["#/analyse", "A game"],
  ["#/analyse/position", "A position"],
];

async function review(area, signal, ...request) {
  const mine = h("p", { role: "status" }, waiting("Judging the moves…"));
  const isLatest = () => mine.isConnected && !signal.aborted;
  show(area, mine);
  try {
    const found = await call(...request);
    if (isLatest()) replay(area, found);
  } catch (error) {
    if (!isLatest()) return;
    show(area);
    throw error;
  }
}

async function pasting(top, area, signal) {
  const games = remembered(gameSelect(), "pasted game");
  const text = remembered(h("textarea", { required: true, rows: 3, spellcheck: "false" }), "text");
  const hint = () => (text.placeholder = BOARDS[games.value].example);
  const judge = (pasted) => review(area, signal, `${pasted.game}/review`, { text: pasted.text });
  async function analyse() {
    keepQuery({});
    const pasted = keep("pasted", { game: keep("pasted game", games.value), text: text.value });
    await judge(pasted).catch((error) => {
      keep("pasted", null);
      throw error;
    });
  }
  function example() {
    text.value = keep("text", text.placeholder);
    controls.requestSubmit();
  }
  const controls = form(
    analyse,
    field("Game", games),
    field("Moves or PGN", text),
    submit("Analyse"),
    button("Try an example", example),
    h("a", { href: "#/explore" }, "Or choose a stored game"),
  );
  games.addEventListener("change", () => (hint(), report(null)));
  hint();
  show(top, controls);
  if (kept("pasted")?.game === games.value) await judge(kept("pasted"));
}

export async function analyse(page, [part, ...rest], signal) {
  const [top, area] = [h("div"), h("div")];
  const current = part === "game" ? null : PARTS[part === "position" ? 1 : 0][1];
  show(page, h("div", { class: "title" }, h("h1", {}, "Analyse"), tabs(PARTS, current)), top, area);
  if (part === "position") return position(area);
  return part === "game"
    ? review(area, signal, `games/${rest.join("/")}`)
    : pasting(top, area, signal);
}
