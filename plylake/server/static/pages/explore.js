import { call } from "../api.js";
import { button, field, form, h, select, show, submit, table, tabs } from "../dom.js";
import { keepQuery, query } from "../dom.js";
import { titleOf } from "../games.js";
import { gamesIn, listed, playerLink } from "../players.js";
import { sqlConsole } from "./console.js";

const PAGE = 25;

function gameRow(row) {
  const { game, source, game_id, source_game_id, played_at, n_moves, seats } = row;
  const score = (seat) => (seat.score === null ? "?" : Number(seat.score.toFixed(2)));
  const few = seats.slice(0, 4);
  return [
    h("a", { href: `#/analyse/game/${game}/${source}/${game_id}` }, source_game_id.slice(0, 24)),
    titleOf(game),
    source,
    played_at?.slice(0, 16).replace("T", " "),
    [listed(few.map((seat) => playerLink(seat, row))), seats.length > 4 && ", …"],
    few.map(score).join(" : "),
    n_moves,
  ];
}

function offer(found) {
  const where = `${titleOf(found.game)}: ${gamesIn(found.games)} in the source ${found.source}`;
  return h("p", { class: "offer" }, "Player's page: ", playerLink(found, found), ` (${where})`);
}

async function games(area) {
  const kept = query();
  const first = await call(`games?${new URLSearchParams(kept)}`);
  const choice = ([game, name]) => [`${game}/${name}`, `${titleOf(game)}: ${name}`];
  const choices = [["/", "All"], ...first.sources.map(choice)];
  const sources = select(choices, `${kept.game}/${kept.source}`);
  const [player, list] = [h("input", { type: "search", maxlength: 200 }), h("div")];
  player.value = kept.player ?? "";
  const headers = ["Id", "Game", "Source", "Played (UTC)", "Players", "Scores", "Moves"];

  function draw(found, offset) {
    const turn = (text, to, off) => button(text, () => load(to), { off });
    const none = first.sources.length ? "No game fits." : "The lake has no games yet. Play one.";
    if (!found.games.length) return show(list, h("p", { role: "status" }, none));
    show(
      list,
      found.players.map(offer),
      table("Games", headers, found.games.map(gameRow)),
      h(
        "p",
        { class: "actions" },
        turn("Later", offset - PAGE, offset === 0),
        turn("Earlier", offset + PAGE, !found.has_more),
        h("span", { class: "aside" }, "A player whose name was not kept shows as part of a hash."),
      ),
    );
  }

  async function load(offset = 0) {
    const [game, source] = sources.value.split("/");
    const asked = new URLSearchParams({ game, source, player: player.value, offset });
    draw(await call(`games?${asked}`), offset);
    if (list.isConnected) keepQuery(asked);
  }

  show(area, form(load, field("Source", sources), field("Player", player), submit("Find")), list);
  draw(first, Number(kept.offset ?? 0));
}

function reportSection({ title, text, image, tables }) {
  return h(
    "section",
    { class: "report" },
    h("h3", {}, title),
    h("p", {}, text),
    image && h("div", { class: "scroll" }, h("img", { src: image, alt: `Chart: ${title}` })),
    tables.map((each) => [
      h("p", { class: "aside" }, each.title),
      table(each.title, each.headers, each.rows),
    ]),
  );
}

async function charts(area) {
  show(area, h("p", { role: "status" }, "Drawing the charts…"));
  const chapters = await call("report").finally(() => show(area));
  const chapter = ({ title, sections }) => [
    h("h2", { class: "chapter" }, titleOf(title)),
    sections.map(reportSection),
  ];
  const [demo, build] = ["demo", "build"].map((name) => h("code", {}, `plylake ${name}`));
  const advice = h(
    "p",
    {},
    "There are no charts yet. Run ",
    demo,
    ", or ",
    build,
    " for your own games.",
  );
  show(area, chapters.length ? chapters.map(chapter) : advice);
}

const PARTS = [
  ["", "Games", games],
  ["charts", "Charts", charts],
  ["sql", "SQL", sqlConsole],
];

export async function explore(page, [asked]) {
  const [, title, draw] = PARTS.find(([name]) => name === asked) ?? PARTS[0];
  const links = PARTS.map(([name, text]) => [`#/explore/${name}`, text]);
  const area = h("div");
  show(page, h("h1", {}, "Explore"), tabs(links, title), area);
  await draw(area);
}
