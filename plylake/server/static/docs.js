// Left alone, Swagger UI would ask swagger.io to validate the description.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null });
