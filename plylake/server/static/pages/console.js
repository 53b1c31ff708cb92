import { call, save } from "../api.js";
import { button, counted, field, form, h, select, show, submit, table, waiting } from "../dom.js";
import { keep, kept, remembered } from "../kept.js";
import { plot } from "./plot.js";

const EXAMPLES = {
  "What is in the lake?": `select game || ': ' || source as source, count(*) as games, sum(n_moves) as moves
from games group by all order by all`,
  "Which first moves score best?": `select game || ': ' || notation as first_move, round(avg(score), 3) as mean_score, count(*) as games
from moves join seats using (game, source, game_id, seat)
where ply = 0 group by all order by games desc limit 20`,
  "How do people fare against each agent?": `select rating as agents_elo, 1 - avg(score) as peoples_score, count(*) as games, game, name
from seats join players using (game, source, player_id)
where source = 'play' and is_agent group by all order by game, rating`,
  "Do stronger agents lose less? (after a build)": `select round(rating, -2) as elo, round(avg(loss), 2) as discs_lost_per_move
from othello_moves where tier is not null group by elo order by elo`,
  "What were the worst moves? (after a build)": `select notation, loss, best_move, ply, source, game_id
from othello_moves order by loss desc limit 10`,
  "Who is flagged as a smurf? (after rate)": `select name, rating, weak_share, game, source, player_id
from estimates where smurf order by rating desc`,
};
const LIMITS = "DuckDB's SQL, to read only, for up to 10 seconds. Ctrl+Enter runs it.";

function answerParts(query, { columns, rows, is_cut }) {
  const cell = (value) => {
    if (value === null) return h("span", { class: "aside" }, "null");
    return typeof value === "boolean" ? String(value) : value;
  };
  const count = counted(rows.length, "row");
  const download = (text, format) =>
    button(text, () => save("sql/file", { query, format }, `answer.${format}`));
  return [
    h(
      "p",
      { class: "actions" },
      h(
        "span",
        { role: "status" },
        is_cut ? `The first ${count}. A download has all.` : `${count}.`,
      ),
      download("Download CSV", "csv"),
      download("Download Parquet", "parquet"),
    ),
    plot(columns, rows, is_cut),
    table(
      "Answer",
      columns,
      rows.map((row) => row.map(cell)),
      "answer",
    ),
  ];
}

function tableEntry({ name, description, columns }, onQuery) {
  const column = (each) => [
    h(
      "dt",
      {},
      h("code", {}, each.name),
      " ",
      h("span", { class: "aside" }, each.type.toLowerCase()),
    ),
    h("dd", {}, each.description),
  ];
  const parts = name
    .split(".")
    .map((part) => (/^[a-z_]\w*$/.test(part) ? part : `"${part.replaceAll('"', '""')}"`));
  return h(
    "details",
    {},
    h("summary", {}, h("code", {}, name)),
    h("p", {}, description),
    button("Show its first rows", () => onQuery(`from ${parts.join(".")} limit 100`), {
      class: "link",
      key: name,
    }),
    h("dl", {}, columns.map(column)),
  );
}

export async function sqlConsole(area) {
  const text = h("textarea", { required: true, rows: 5, spellcheck: "false" });
  const examples = select([
    ["", "Choose one"],
    ...Object.keys(EXAMPLES).map((each) => [each, each]),
  ]);
  const [answer, tables] = [h("div"), h("div", {}, waiting("Listing them…"))];

  async function run(query) {
    const mine = h("p", { role: "status" }, waiting("Running…"));
    show(answer, mine);
    keep("run", null);
    try {
      const found = await call("sql", { query });
      if (mine.isConnected) show(answer, answerParts(keep("run", query), found));
    } finally {
      mine.remove();
    }
  }

  function typeIn(query) {
    text.value = keep("query", query);
    controls.scrollIntoView({ block: "nearest" });
    controls.requestSubmit();
  }

  const controls = form(
    () => run(text.value),
    field("Example", examples),
    field("Query", text),
    submit("Run"),
    h("span", { class: "aside" }, LIMITS),
  );
  remembered(text, "query", Object.values(EXAMPLES)[0]);
  examples.onchange = () => examples.value && typeIn(EXAMPLES[examples.value]);
  text.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) controls.requestSubmit();
  };
  const schema = h("section", { class: "card schema" }, h("h2", {}, "Tables"), tables);
  show(area, h("div", { class: "console" }, h("div", {}, controls, answer), schema));

  async function listTables() {
    const found = await call("sql/tables").finally(() => show(tables));
    const none = h("p", { class: "aside" }, "No table has rows yet. Play a game, or ingest some.");
    show(tables, found.length ? found.map((each) => tableEntry(each, typeIn)) : none);
  }
  await Promise.all([listTables(), kept("run") && run(kept("run"))]);
}
