// Talking to the server. Addresses are relative, so that a proxy may serve the app under a path.

let asking = null;

function askForToken() {
  const dialog = document.getElementById("token");
  const input = dialog.querySelector("input");
  asking ??= new Promise((resolve) => {
    dialog.querySelector("button").onclick = () => dialog.close();
    input.onkeyup = (event) => event.key === "Enter" && input.value && dialog.close();
    dialog.onclose = () => {
      sessionStorage.token = input.value.replace(/[^!-~]/g, "");
      input.value = "";
      asking = null;
      resolve();
    };
    dialog.querySelector("p").textContent = sessionStorage.token ? "That token was refused." : "";
    dialog.showModal();
  });
  return asking;
}

/** GET, or with a body POST. A failure throws the server's own sentence, with its `status`. */
async function request(path, body) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const options = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
  const answer = await fetch(`app/${path}`, options).catch(() => {
    throw new Error("The server does not answer.");
  });
  if (answer.status === 401) {
    await askForToken();
    return request(path, body);
  }
  if (answer.ok) return answer;
  const { error = `The server answered ${answer.status}.` } = await answer.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: answer.status });
}

export const call = async (path, body) => (await request(path, body)).json();

/** Hand the answer to the browser as a file. A plain link could not carry the token. */
export async function save(path, body, download) {
  const href = URL.createObjectURL(await (await request(path, body)).blob());
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60e3);
}

export function connect(path) {
  const address = new URL(`app/${path}`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  const hex = [...(sessionStorage.token ?? "")].map((each) => each.charCodeAt(0).toString(16));
  return new WebSocket(address, ["plylake", `token.${hex.join("")}`]);
}
