import { call } from "../api.js";
import { h, show, table, tabs, waiting } from "../dom.js";
import { titleOf } from "../games.js";
import { sqlConsole } from "./console.js";
import { gameList } from "./lake.js";

function reportSection({ title, text, chart, tables }) {
  const panels = chart?.images.map((src) => h("img", { src, alt: "" }));
  return h(
    "section",
    { class: "report" },
    h("h3", {}, title),
    h("p", {}, chart && h("strong", {}, `${chart.conclusion} `), text),
    chart &&
      h(
        "div",
        { class: "panels", role: "img", "aria-label": `Chart: ${chart.conclusion}` },
        panels,
      ),
    tables.length > 0 &&
      h(
        "details",
        {},
        h("summary", {}, "The figures"),
        tables.map((x) => [h("p", { class: "aside" }, x.title), table(x.title, x.headers, x.rows)]),
      ),
  );
}

async function charts(area) {
  show(area, h("p", { role: "status" }, waiting("Drawing the charts…")));
  const { chapters, terms } = await call("report").finally(() => show(area));
  const chapter = ({ title, sections }) => [
    h("h2", { class: "chapter" }, titleOf(title)),
    sections.map(reportSection),
  ];
  const [demo, build] = ["demo", "build"].map((name) => h("code", {}, `plylake ${name}`));
  const advice = ["There are no charts yet. Run ", demo, ", or ", build, " for your own games."];
  show(
    area,
    chapters.length
      ? [h("p", { class: "aside" }, terms), chapters.map(chapter)]
      : h("p", {}, advice),
  );
}

const PARTS = [
  ["", "Games", gameList],
  ["charts", "Charts", charts],
  ["sql", "SQL", sqlConsole],
];

export async function explore(page, [asked]) {
  const [, title, draw] = PARTS.find(([name]) => name === asked) ?? PARTS[0];
  const links = PARTS.map(([name, text]) => [`#/explore/${name}`, text]);
  const area = h("div");
  show(page, h("div", { class: "title" }, h("h1", {}, "Explore"), tabs(links, title)), area);
  await draw(area);
}
