import { call } from "../api.js";
import { field, form, h, select, show, submit, table } from "../dom.js";

const EXAMPLES = {
  "What is in the lake?": `select game, source, count(*) as games, sum(n_moves) as moves
from games group by all order by all`,
  "Which tables are there?": "show tables",
  "Which first moves score best?": `select game, notation, count(*) as games, round(avg(score), 3) as score
from moves join seats using (game, source, game_id, seat)
where ply = 0 group by all order by games desc limit 20`,
  "How do people fare against each agent?": `select game, name, rating, count(*) as games, 1 - avg(score) as peoples_score
from seats join players using (game, source, player_id)
where source = 'play' and is_agent group by all order by game, rating`,
  "What does each tier lose? (after a build)": `select tier, round(avg(loss), 2) as loss, round(avg(on_x_square::int), 3) as x_squares
from othello_moves where tier is not null group by tier order by tier`,
  "What were the worst moves? (after a build)": `select source, game_id, ply, notation, best_move, loss
from othello_moves order by loss desc limit 10`,
  "Who is flagged as a smurf? (after rate)": `select game, source, player_id, name, rating, weak_share, model_version
from estimates where smurf order by rating desc`,
};

function answerTable({ columns, rows, is_cut }) {
  const cell = (value) => {
    if (value === null) return h("span", { class: "aside" }, "null");
    return typeof value === "boolean" ? String(value) : value;
  };
  const count = `${rows.length} row${rows.length === 1 ? "" : "s"}`;
  return [
    h("p", { role: "status" }, is_cut ? `Only the first ${count} can be shown.` : `${count}.`),
    table(
      "Answer",
      columns,
      rows.map((row) => row.map(cell)),
    ),
  ];
}

export function sqlConsole(area) {
  const text = h("textarea", { required: true, rows: 5, spellcheck: "false" });
  const examples = select(Object.keys(EXAMPLES).map((each) => [each, each]));
  const answer = h("div");
  async function run() {
    sessionStorage.query = text.value;
    show(answer);
    show(answer, answerTable(await call("sql", { query: text.value })));
  }
  const controls = form(run, field("Example", examples), field("Query", text), submit("Run"));
  text.value = sessionStorage.query ?? EXAMPLES[examples.value];
  examples.onchange = () => (text.value = EXAMPLES[examples.value]);
  text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) controls.requestSubmit();
  };
  const limits =
    "DuckDB's SQL, to read only, for up to 10 seconds and 1,000 rows. Ctrl+Enter runs it.";
  show(area, controls, h("p", { class: "aside" }, limits), answer);
}
