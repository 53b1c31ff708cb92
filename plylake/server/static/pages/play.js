import { call } from "../api.js";
import { button, field, form, h, report, select, show, submit } from "../dom.js";
import { estimateCard, inBrief } from "../estimate.js";
import { BOARDS, gameSelect, named, outcome, rungName, rungSelects } from "../games.js";

const PAUSE = matchMedia("(prefers-reduced-motion)").matches ? 0 : 450;

async function lobby(page) {
  const games = gameSelect({ toPlay: true });
  const rungs = rungSelects(games, [0.5]);
  const name = h("input", { required: true, maxlength: 200, value: localStorage.name });
  const seat = select([
    ["0", "First"],
    ["1", "Second"],
  ]);
  const keep = h("input", { type: "checkbox", checked: localStorage.keep === "true" });
  async function start() {
    Object.assign(localStorage, { name: name.value, keep: keep.checked });
    const { table } = await call("tables", {
      game: games.value,
      opponent: named(rungs.chosen()[0]),
      name: name.value,
      seat: Number(seat.value),
      keep_name: keep.checked,
    });
    location.hash = `#/play/${table}`;
  }
  show(
    page,
    h("h1", {}, "Play, and see your rating settle"),
    h("p", {}, "It is read from your moves alone, whoever wins. Finished games go into the lake."),
    form(
      start,
      field("Your name", name),
      h("span", { onchange: rungs.load }, field("Game", games)),
      field("Opponent (Elo)", rungs.selects[0]),
      field("You move", seat),
      submit("Start"),
      h("label", { class: "check" }, keep, "Store my name too, and not only its hash"),
    ),
  );
  await rungs.load();
}

/** What has been played from frame `from` to frame `at`, and what comes next. */
function status(view, from, at) {
  const { last, actor, payoffs } = view.frames[at];
  const { sides, teams } = BOARDS[view.game];
  const other = (side) => (teams ? side : view.opponent.name);
  const names = sides.map((side, seat) => (seat === view.seat ? "You" : other(side)));
  const told = view.frames.slice(Math.max(1, from, at - 3), at + 1).map((frame) => frame.last);
  const said = (move) => `${names[move.seat]}: ${move.text}. `;
  const next = payoffs
    ? outcome(view.game, payoffs, teams ?? names)
    : actor === view.seat && "Your move.";
  return `${last ? told.map(said).join("") : ""}${view.resigned ? "You resigned." : next || ""}`;
}

async function sit(page, key, signal) {
  show(page, h("p", {}, h("a", { href: "#/play" }, "Start another game")));
  let view = await call(`tables/${key}`);
  let [isBusy, asked, seen] = [false, performance.now(), view.frames.length - 2];
  const glance = h("p", { class: "glance", "aria-hidden": true });
  const [heading, line, felt, side] = [h("h1"), h("p", { role: "status" }), h("div"), h("div")];

  async function act(path, body = {}) {
    if (isBusy) return;
    isBusy = true;
    report(null);
    seen = path === "again" ? 0 : view.frames.length;
    try {
      view = await call(`tables/${key}/${path}`, body);
      for (let at = seen; path === "moves" && at < view.frames.length - 1; at++) {
        draw(at);
        await new Promise((resolve) => setTimeout(resolve, PAUSE));
      }
    } catch (error) {
      view = await call(`tables/${key}`); // the move may have been played all the same
      throw error;
    } finally {
      [isBusy, asked] = [false, performance.now()];
      if (!signal.aborted) draw(view.frames.length - 1);
    }
  }

  function onMove({ action }) {
    const think_ms = Math.round(performance.now() - asked);
    return act("moves", { ply: view.frames.length - 1, action, think_ms });
  }

  function actions() {
    const { stored, game } = view;
    const leave = h("a", { href: "#/play" }, "Change game or opponent");
    if (!stored) return [view.may_resign && button("Resign", () => act("resign")), leave];
    const href = `#/analyse/game/${game}/${stored.source}/${stored.game_id}`;
    return [
      button("Play again", () => act("again"), { class: "primary", "data-default": true }),
      !stored.is_barred && h("a", { href }, "Analyse this game"),
      leave,
    ];
  }

  function draw(at) {
    const { board, last } = view.frames[at];
    const { title, sides, teams, draw: drawBoard } = BOARDS[view.game];
    const options = isBusy ? [] : view.options;
    show(
      heading,
      `${title}: `,
      h("bdi", {}, view.name),
      ` ${teams ? "with and against" : "against"} ${rungName(view.opponent)}`,
    );
    show(line, status(view, seen, at));
    show(
      felt,
      drawBoard(board, { seat: view.seat, options, onMove, played: last }),
      h("p", { class: "actions" }, `You are ${sides[view.seat]}.`, !isBusy && actions()),
    );
    // The reasons name better moves, which would be help while the game goes on.
    const reasons = Boolean(view.stored);
    show(side, estimateCard("Your rating", view.estimate, view.estimates, { reasons }));
    show(glance, `Your rating: ${inBrief(view.estimate)}`);
    felt.ariaBusy = isBusy;
    felt.querySelector("[data-key='Play again']")?.focus({ preventScroll: true });
  }

  show(page, heading, glance, h("div", { class: "columns" }, h("div", {}, line, felt), side));
  draw(view.frames.length - 1);
  felt.querySelector("[data-default]")?.focus({ preventScroll: true });
}

export const play = (page, [key], signal) => (key ? sit(page, key, signal) : lobby(page));
