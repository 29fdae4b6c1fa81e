paths:
  /api/tokens:
    get:
      summary: List the tokens by name, without their secrets
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of tokens
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Token"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      summary: Add a token
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Token"}
      responses:
        "201":
          description: The token, with its secret, which is never shown again
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Token"
                  - properties:
                      token: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /api/tokens/{name}:
    parameters:
      - {name: name, in: path, required: true, schema: {type: string}}
    delete:
      summary: Remove a token, and end its sessions, connections and queries
      responses:
        "204": {description: It is removed}
        default: {$ref: "#/components/responses/Problem"}
components:
  schemas:
    Token:
      type: object
      required: [name, role]
      properties:
        name: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9._@-]{0,62}$"}
        role: {type: string, enum: [metrics, viewer, admin]}
        created_at: {type: [string, "null"], format: date-time, readOnly: true, description: Null for the node's own}
