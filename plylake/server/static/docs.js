// Left alone, Swagger UI would ask swagger.io to validate the description.
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#api",
  validatorUrl: null,
  syntaxHighlight: false,
});

// It leaves these controls without names.
const NAMES = {
  ".examples-select-element": "Example",
  ".body-param__text": "Request body",
  ".copy-to-clipboard button": "Copy",
};
new MutationObserver(() => {
  for (const [selector, name] of Object.entries(NAMES))
    for (const each of document.querySelectorAll(selector)) each.ariaLabel ??= name;
}).observe(document.getElementById("api"), { childList: true, subtree: true });
