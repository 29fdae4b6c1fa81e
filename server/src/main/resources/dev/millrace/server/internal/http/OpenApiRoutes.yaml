openapi: 3.1.0
info:
  title: Millrace
  description: The HTTP API of one Millrace node.
security:
  - token: []
paths:
  /api/openapi.json:
    get:
      summary: This description
      responses:
        "200": {description: An OpenAPI document}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: Each operation names the least role that may call it, of metrics, viewer and admin
  parameters:
    After:
      name: after
      in: query
      description: The value of `next` in the page before
      schema: {type: string}
    Limit:
      name: limit
      in: query
      schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
  responses:
    Problem:
      description: What went wrong, as an RFC 9457 problem
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Problem:
      type: object
      required: [type, title, status, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        detail: {type: string, description: The cause and what to change}
        field: {type: string, description: "The field at fault, if it is one"}
    Next:
      type: [string, "null"]
      description: Send it as `after` to get the next page. Null on the last.
