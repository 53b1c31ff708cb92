import { call } from "../api.js";
import { button, field, h, keepQuery, query, report, select, show, table } from "../dom.js";
import { scaleOf } from "../estimate.js";
import { titleOf } from "../games.js";
import { gamesIn, listed, nameOf, playerLink } from "../players.js";
import { timeline } from "../timeline.js";

const [PAGE, MOST_NAMES] = [25, 5];
const CROWDS =
  "Among three sides or more, the chance is their expected score: the share of rivals beaten, " +
  "or the chance of winning if the mode names only winners.";

// On a phone the table has no header, so a cell says what it is.
const labelled = (label, value) => [h("span", { class: "label" }, `${label} `), value];

function company(label, players, place) {
  const links = listed(players.map((each) => playerLink(each, place)));
  const summary = h("summary", {}, labelled(label, `${players.length} players`));
  if (players.length > MOST_NAMES) return h("details", {}, summary, links);
  return players.length > 0 && h("div", { class: "names" }, labelled(label, links));
}

function gameTable({ games, modes, scale }, place) {
  const signed = { signDisplay: "exceptZero", minimumFractionDigits: scale.decimals };
  const percent = (chance) => labelled("chance", `${Math.round(100 * chance)}%`);
  const change = (by) => h("span", { class: by < 0 && "fall" }, by.toLocaleString("en", signed));
  const address = (each) => `#/analyse/game/${place.game}/${each.source}/${each.game_id}`;
  const columns = [
    ["Played (UTC)", (each) => each.played_at?.slice(0, 16).replace("T", " ")],
    ["Mode", (each) => modes.some((x) => x.mode) && each.mode],
    ["Teammates", (each) => company("with", each.teammates, place)],
    ["Opponents", (each) => company("against", each.opponents, place)],
    ["Chance", (each) => each.chance !== null && percent(each.chance)],
    ["Result", (each) => h("strong", {}, each.result)],
    ["Rating change", (each) => labelled("rating", change(each.change))],
    ["Moves", (each) => each.has_moves && h("a", { href: address(each) }, "Analyse")],
  ].filter(([, cell]) => games.some(cell));
  const rows = games.map((each) => columns.map(([, cell]) => cell(each)));
  const headers = columns.map(([header]) => header);
  return table("Games", headers, rows);
}

function ratingCard({ now, scale, mode, modes, chart, warnings }, load) {
  const shown = (value) => value.toFixed(scale.is_elo ? 0 : scale.decimals);
  const choice = (each) => [each.mode ?? "", `${each.mode ?? "No mode"} (${gamesIn(each.games)})`];
  const onchange = (event) => load({ mode: event.target.value });
  const choices = select(modes.map(choice), mode ?? "", { onchange, "data-key": "mode" });
  const interval = ` 90% interval: ${shown(now.low)} to ${shown(now.high)}`;
  return h(
    "section",
    { class: "card", "aria-label": "Rating" },
    h(
      "div",
      { class: "standing" },
      h("p", {}, h("strong", { class: "rating" }, shown(now.rating)), interval),
      modes.length > 1 && field("Mode", choices),
    ),
    timeline(chart, now, shown),
    h(
      "p",
      { class: "aside" },
      `${scaleOf(scale.name)}. The band is the 90% interval.`,
      modes.length > 1 && " The chart has this mode's games, but all games move the rating.",
    ),
    warnings.map((each) => h("p", { class: "aside", role: "note" }, each)),
  );
}

export async function player(page, [game, source, id], leaving) {
  let latest = null;

  async function load(changes) {
    const asked = (latest = new URLSearchParams({ ...query(), ...changes }));
    const found = await call(`players/${game}/${source}/${id}?${asked}`);
    if (leaving.aborted || asked !== latest) return;
    keepQuery(asked);
    report(null);
    const [name, offset] = [nameOf({ name: found.name, id }), Number(asked.get("offset"))];
    const [end, all] = [offset + found.games.length, found.n_games];
    const turn = (text, to, off) => button(text, () => load({ offset: Math.max(to, 0) }), { off });
    document.title = `plylake: ${name}`;
    show(
      page,
      h("h1", {}, h("bdi", {}, name)),
      h("p", { class: "aside" }, `${titleOf(game)}: ${gamesIn(all)} in the source ${source}`),
      ratingCard(found, load),
      h("h2", {}, found.modes.length > 1 ? "Games, in all modes" : "Games"),
      h("div", { class: "career" }, gameTable(found, { game, source })),
      (all > PAGE || offset > 0) &&
        h(
          "p",
          { class: "actions" },
          turn("Later", Math.min(offset, all) - PAGE, offset === 0),
          turn("Earlier", end, end >= all),
          end > offset && h("span", { class: "aside" }, `${offset + 1} to ${end} of ${all}`),
        ),
      found.games.some((each) => each.sides > 2) && h("p", { class: "aside" }, CROWDS),
    );
    if ("offset" in changes) page.querySelector("h2").scrollIntoView();
  }

  const search = h("a", { href: "#/explore" }, "Find a player in Explore.");
  const lost = () => show(page, h("h1", {}, "Player"), h("p", {}, search));
  if (!id) return lost();
  show(page, h("p", { role: "status" }, "Rating the games…"));
  await load({}).catch((error) => {
    lost();
    if (!leaving.aborted) throw error;
  });
}
