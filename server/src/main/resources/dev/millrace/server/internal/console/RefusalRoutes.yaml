paths:
  /api/broker/may-publish:
    get:
      summary: Whether a login's rules let it publish to a topic
      parameters:
        - $ref: "#/components/parameters/Topic"
        - {name: login, in: query, description: "Default: the operator", schema: {type: string}}
        - {name: client_id, in: query, description: For rules that hold %c, schema: {type: string}}
      responses:
        "200":
          description: Nothing is published
          content:
            application/json:
              schema:
                type: object
                properties:
                  allowed: {type: [boolean, "null"], description: Null if there is no such login}
        default: {$ref: "#/components/responses/Problem"}
  /api/broker/refusals:
    get:
      summary: Recent refusals since the node started, newest first, with repeats counted
      responses:
        "200":
          description: Drawn from the last hundred of each type of failure
          content:
            application/json:
              schema:
                type: object
                properties:
                  next: {type: "null"}
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        time: {type: string, format: date-time}
                        count: {type: integer}
                        action: {enum: [connect, publish, subscribe]}
                        client_id: {type: [string, "null"]}
                        username: {type: [string, "null"]}
                        ip_address: {type: [string, "null"]}
                        topic: {type: [string, "null"]}
                        reason: {type: [string, "null"], description: Why a connection was refused}
                        missing_rule: {type: [string, "null"], description: The narrowest rule that would allow it}
                        allowed_now: {type: boolean}
        default: {$ref: "#/components/responses/Problem"}
