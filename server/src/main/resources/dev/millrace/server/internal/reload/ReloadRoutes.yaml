paths:
  /api/reload:
    post:
      summary: Apply the node's settings file
      description: >-
        A wrong file gets 400, with its line. A change that would pass over messages that wait for a destination gets
        409. Neither changes anything.
      responses:
        "200":
          description: What changed
          content:
            application/json:
              schema:
                type: object
                properties:
                  applied: {type: array, items: {type: string}, description: Keys that are now in force}
                  integrations: {type: object, additionalProperties: {enum: [added, changed, removed]}}
                  needs_restart: {type: array, items: {type: string}, description: Keys that are not}
        default: {$ref: "#/components/responses/Problem"}
