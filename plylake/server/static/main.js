// Shows the page that the address names. A page gets its own element, the rest of the address, and
// a signal that is aborted when it is left.

import { h, report, reporting } from "./dom.js";
import { analyse } from "./pages/analyse.js";
import { explore } from "./pages/explore.js";
import { play } from "./pages/play.js";
import { player } from "./pages/player.js";
import { watch } from "./pages/watch.js";

const PAGES = new Map(Object.entries({ play, watch, analyse, explore, player }));

let leaving = new AbortController();

async function route(event) {
  const [, asked, ...rest] = location.hash.split("?")[0].split("/");
  const name = PAGES.has(asked) ? asked : "play";
  const main = document.querySelector("main");
  leaving.abort();
  leaving = new AbortController();
  report(null);
  for (const link of document.querySelectorAll("header a")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  document.title = `plylake: ${name}`;
  main.replaceChildren(h("div"));
  if (event) main.focus();
  await PAGES.get(name)(main.firstChild, rest.map(encodeURIComponent), leaving.signal);
}

addEventListener("hashchange", reporting(route));
reporting(route)();
