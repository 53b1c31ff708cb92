// Shows the page that the address names. A page gets its own element, the rest of the address, and
// a signal that is aborted when it is left.

import { h, report, reporting } from "./dom.js";
import { notePlace, sectionAsLeft } from "./kept.js";
import { analyse } from "./pages/analyse.js";
import { explore } from "./pages/explore.js";
import { home } from "./pages/home.js";
import { play } from "./pages/play.js";
import { player } from "./pages/player.js";
import { watch } from "./pages/watch.js";

const PAGES = new Map(Object.entries({ play, watch, analyse, explore, player }));
const links = [...document.querySelectorAll("header a[href^='#']")].map((x) => [
  x,
  x.hash.slice(2),
]);

let leaving = new AbortController();

async function route(event) {
  const [, asked, ...rest] = location.hash.split("?")[0].split("/");
  const [name, main] = [PAGES.has(asked) ? asked : "", document.querySelector("main")];
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  report(null);
  if (name) notePlace();
  for (const [link, section] of links) {
    link.ariaCurrent = section === name ? "page" : null;
    link.hash = section === name ? `#/${section}` : sectionAsLeft(section);
  }
  document.title = name ? `plylake: ${name}` : "plylake";
  main.replaceChildren(h("div"));
  if (event) main.focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    await (PAGES.get(name) ?? home)(main.firstChild, rest.map(encodeURIComponent), signal);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

addEventListener("hashchange", reporting(route));
reporting(route)();
