// What a page keeps, so that Back, a reload or a visit to another page loses nothing. What is worth
// a link is in the address. The rest is in the tab's own storage, and ends with the tab.

export const kept = (key, otherwise = null) => JSON.parse(sessionStorage.getItem(key)) ?? otherwise;

export function keep(key, value) {
  sessionStorage.setItem(key, JSON.stringify(value ?? null));
  return value;
}

/** A control that comes back as it was left. */
export function remembered(control, key, otherwise = control.value) {
  control.value = kept(key, otherwise);
  if (control.selectedIndex < 0) control.value = otherwise;
  control.addEventListener("input", () => keep(key, control.value));
  return control;
}

const path = (address) => address.split("?")[0].replace(/\/$/, "");

export const query = () => Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));

export function keepQuery(chosen) {
  const text = `${new URLSearchParams(chosen)}`;
  history.replaceState(null, "", location.hash.split("?")[0] + (text && `?${text}`));
  notePlace();
}

/** This is where its section was left, and where its own page was. */
export function notePlace() {
  keep(`section ${path(location.hash).split("/")[1]}`, location.hash);
  keep(`page ${path(location.hash)}`, location.hash);
}

export const sectionAsLeft = (name) => kept(`section ${name}`, `#/${name}`);
export const pageAsLeft = (address) => kept(`page ${path(address)}`, address);
