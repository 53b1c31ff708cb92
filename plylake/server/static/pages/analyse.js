import { call } from "../api.js";
import { button, classes, field, form, h, show, submit, tabs } from "../dom.js";
import { BOARDS, gameSelect, outcome, sideOf, titleOf } from "../games.js";
import { position, setUp } from "./position.js";

const PARTS = [
  ["#/analyse", "A game"],
  ["#/analyse/position", "A position"],
];
const SMALL_LOSSES_IN_A_MISTAKE = 3;

function verdict(review, move) {
  const played = `${sideOf(review.game, move.seat)} plays ${move.text}`;
  if (move.loss === undefined) return `${played}.`;
  if (move.loss === 0) return `${played}, which loses nothing.`;
  const better = move.better ? ` Better is ${move.better.text}.` : "";
  return `${played}, which loses ${move.loss} ${review.unit}.${better}`;
}

function seatLine(review, moves, { name, is_agent, score }, seat) {
  const losses = moves.filter((move) => move.seat === seat && move.loss !== undefined);
  const mean = losses.reduce((sum, move) => sum + move.loss, 0) / losses.length;
  return h(
    "p",
    {},
    h("strong", {}, `${sideOf(review.game, seat)}: `),
    h("bdi", {}, name ?? (is_agent ? "an agent" : "a person")),
    score !== null && ` scored ${Number(score.toFixed(2))}`,
    losses.length > 0 && `, losing ${Number(mean.toPrecision(3))} ${review.unit} a move`,
  );
}

function replay(area, review) {
  const { game, frames } = review;
  const moves = frames.slice(1).map((frame) => frame.last);
  const worst = Math.max(...moves.map((move) => move.loss ?? 0), 1e-9);
  const [line, felt] = [h("p", { role: "status" }), h("div")];
  const isMistake = (move) => move.loss >= SMALL_LOSSES_IN_A_MISTAKE * review.small_loss;
  const row = (move, at) =>
    h(
      "tr",
      { class: classes(isMistake(move) && "mistake"), onclick: () => go(at) },
      h("td", { class: "number" }, at + 1),
      h("td", {}, sideOf(game, move.seat)),
      h("td", {}, move.text),
      h("td", { class: "number loss", style: { "--share": (move.loss ?? 0) / worst } }, move.loss),
      h("td", {}, move.better?.text),
    );
  const rows = moves.map(row);
  const headers = ["", "Side", "Move", "Loss", "Better"].map((text, at) =>
    h("th", { scope: "col", class: at === 3 && "number" }, text),
  );
  const list = h(
    "div",
    { class: "scroll moves", tabindex: 0, role: "region", "aria-label": "Moves" },
    h("table", {}, h("thead", {}, h("tr", {}, headers)), h("tbody", {}, rows)),
  );
  let now = 0;

  /** Show the position in which move `to` was chosen. */
  function go(to) {
    now = Math.max(0, Math.min(to, moves.length));
    const [{ board, payoffs }, move] = [frames[now], moves[now]];
    const ending = payoffs && board ? outcome(game, payoffs) : "The record ends here.";
    const mistake = moves.findIndex((each, at) => at > now && isMistake(each));
    show(line, move ? verdict(review, move) : ending);
    show(
      felt,
      h(
        "p",
        { class: "actions" },
        button("Start", () => go(0), { off: now === 0 }),
        button("Back", () => go(now - 1), { off: now === 0 }),
        button("Next", () => go(now + 1), { off: !move }),
        button("Next mistake", () => go(mistake), { off: mistake < 0 }),
        button("End", () => go(moves.length), { off: !move }),
      ),
      board && BOARDS[game].draw(board, { played: move, better: move?.better }),
      board &&
        !payoffs &&
        h(
          "p",
          {},
          button("Ask about this position", () => setUp(game, board)),
        ),
    );
    rows.forEach((each, at) => (each.ariaCurrent = at === now ? "step" : null));
    if (rows[now]) list.scrollTop = rows[now].offsetTop - list.clientHeight / 2;
  }

  function onkeydown(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step && !event.altKey) go(now + step);
  }

  const side = h(
    "section",
    { class: "card" },
    h("h2", {}, titleOf(game)),
    review.seats.map((seat, at) => seatLine(review, moves, seat, at)),
    list,
    review.judge && h("p", { class: "aside" }, `Judged by ${review.judge}. ← and → step through.`),
    review.notes.map((note) => h("p", { class: "aside" }, note)),
  );
  show(area, h("div", { class: "columns", onkeydown }, h("div", {}, line, felt), side));
  go(0);
  area.scrollIntoView({ block: "nearest" });
  felt.querySelector("[data-key=Next]").focus({ preventScroll: true });
}

function pasting(area) {
  const games = gameSelect();
  const text = h("textarea", { required: true, rows: 3, spellcheck: "false" });
  const example = () => (text.placeholder = BOARDS[games.value].example);
  games.addEventListener("change", example);
  example();
  const review = async () =>
    replay(area, await call(`${games.value}/review`, { text: text.value }));
  return [
    form(review, field("Game", games), field("Moves or PGN", text), submit("Analyse")),
    h(
      "p",
      { class: "aside" },
      "Or choose one of ",
      h("a", { href: "#/explore" }, "the lake's games"),
      ".",
    ),
  ];
}

export async function analyse(page, [part, ...rest]) {
  const area = h("div");
  const top = [h("h1", {}, "Analyse"), tabs(PARTS, PARTS[part === "position" ? 1 : 0][1])];
  show(page, top, !part && pasting(area), area);
  if (part === "position") await position(area);
  if (part === "game") {
    show(area, h("p", { role: "status" }, "Judging the moves…"));
    const review = await call(`games/${rest.join("/")}`).finally(() => show(area));
    replay(area, review);
  }
}
