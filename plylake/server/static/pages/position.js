import { call } from "../api.js";
import { button, field, form, h, report, show, submit, table, waiting } from "../dom.js";
import { BOARDS, amount, gameSelect, legend, meaningOf, sideOf } from "../games.js";
import { keep, kept } from "../kept.js";

/** Go to this page, with a board from a review, and the `move` that it judged there by `method`. */
export function setUp(game, board, reviewed) {
  keep("position", { game, board, reviewed, wantsAnswer: true });
  location.hash = "#/analyse/position";
}

const said = (game, move) => BOARDS[game].spoken?.(move.text) ?? move.text;

function valueOf({ value, mate }) {
  if (!mate) return Number(value.toPrecision(3));
  return mate > 0 ? `mates in ${mate}` : `is mated in ${-mate}`;
}

/** Why a review may have named another move as the best. */
function difference(game, { moves, unit, method }, reviewed) {
  const theirs = reviewed?.move.better ?? (reviewed?.move.loss === 0 && reviewed.move);
  if (!theirs || theirs.action === moves[0].action) return null;
  const own = moves.find((each) => each.action === theirs.action);
  const gap = own && moves[0].value - own.value;
  if (gap === 0) return `The review's choice, ${said(game, theirs)}, is just as good.`;
  return (
    `The review chose ${said(game, theirs)}${own ? `, which is ${amount(gap, unit)} worse here` : ""}. ` +
    `It goes by ${reviewed.method}, which has a whole game to get through. This goes by ${method}, ` +
    "and two searches often differ where moves are close."
  );
}

function answerCard(game, answer, reviewed) {
  const { moves, method, unit } = answer;
  const behind = (move) => Number((moves[0].value - move.value).toPrecision(3));
  const rows = moves.map((move) => [said(game, move), valueOf(move), behind(move)]);
  const why = difference(game, answer, reviewed);
  return h(
    "section",
    { class: "card" },
    h("h2", {}, `Best for ${sideOf(game, moves[0].seat)}: ${said(game, moves[0])}`),
    why && h("p", { role: "note" }, why),
    table("Moves", ["Move", `Value (${unit})`, `Loss (${unit})`], rows, "moves"),
    h("p", { class: "aside" }, `Values are for the side to move, by ${method}. ${meaningOf(unit)}`),
  );
}

export async function position(area) {
  let state = kept("position", {}); // with no `board` while that is loading
  const games = gameSelect({ chosen: state.game });
  const [felt, side] = [h("div", { class: "felt" }), h("div", { role: "status" })];
  let loading = null;

  function draw(changed) {
    const { game, board, answer, reviewed } = (state = keep("position", changed));
    if (!board) return (show(felt, h("p", {}, waiting("Setting the board up…"))), show(side));
    const onEdit = (edited) => (report(null), edit(edited));
    const onDraft = (typed) => keep("position", { game, board: typed });
    show(
      felt,
      BOARDS[game].draw(board, { onEdit, onDraft, better: answer?.moves[0], isBefore: true }),
      answer && legend(game, { better: "The best move" }),
    );
    show(
      side,
      answer
        ? answerCard(game, answer, reviewed)
        : h("p", { class: "aside" }, BOARDS[game].editing),
    );
  }

  const edit = (board, more) =>
    draw({ game: state.game, board: BOARDS[state.game].completed?.(board) ?? board, ...more });

  function reset() {
    report(null);
    draw({ game: games.value });
    const waited = state;
    loading = call(`${state.game}/start`).then(({ board }) => waited === state && edit(board));
    return loading;
  }

  async function ask() {
    await loading;
    const asked = state;
    if (!asked.board) return;
    show(side, h("p", {}, waiting("Searching…")));
    try {
      const { board, ...answer } = await call(`${asked.game}/advice`, { board: asked.board });
      if (asked === state) draw({ ...asked, board: board ?? asked.board, answer });
      side.scrollIntoView({ block: "nearest" });
    } catch (error) {
      if (asked !== state) return;
      draw({ ...asked, answer: null });
      throw error;
    }
  }

  const choice = h("span", { onchange: reset }, field("Game", games));
  const controls = form(ask, choice, button("Reset", reset), submit("Find the best move"));
  show(area, h("div", { class: "stage" }, controls, felt, side));
  if (!state.board || state.game !== games.value) return reset();
  if (!state.wantsAnswer) return draw(state);
  edit(state.board, { reviewed: state.reviewed });
  controls.requestSubmit();
}
