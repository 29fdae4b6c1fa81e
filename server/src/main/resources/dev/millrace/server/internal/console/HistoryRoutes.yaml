paths:
  /api/history/messages:
    get:
      summary: A topic's past messages, newest first
      parameters:
        - $ref: "#/components/parameters/Topic"
        - $ref: "#/components/parameters/Until"
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
      responses:
        "200":
          description: The latest before `until`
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
                        payload: {type: string, maxLength: 2000}
                        is_base64: {type: boolean}
                        truncated: {type: boolean}
                        qos: {type: integer}
                        retain: {type: boolean}
                        client_id: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Problem"}
  /api/history/topics:
    get:
      summary: Topics that history has and the topic tree lacks
      parameters:
        - {name: search, in: query, description: "Part of a topic in any case, or a filter with + or #", schema: {type: string}}
      responses:
        "200":
          description: Up to 100, by name
          content:
            application/json:
              schema:
                type: object
                properties:
                  more: {type: boolean, description: There may be others}
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        topic: {type: string}
                        time: {type: string, format: date-time, description: Of its last message}
        default: {$ref: "#/components/responses/Problem"}
  /api/history/series:
    get:
      summary: An entity's readings or a topic's numbers, downsampled by the database
      parameters:
        - {name: device_id, in: query, description: With `entity`, schema: {type: string}}
        - {name: entity, in: query, schema: {type: string}}
        - {name: unit, in: query, description: "Of an entity's readings; empty for those with none. Default: the last that it had within the span", schema: {type: string}}
        - {name: topic, in: query, description: In place of a device, schema: {type: string}}
        - {name: pointer, in: query, description: Where in the topic's JSON (RFC 6901), schema: {type: string}}
        - {name: span, in: query, description: At most 3660d, schema: {type: string, default: 1h}}
        - $ref: "#/components/parameters/Until"
        - {name: points, in: query, description: The most to send, schema: {type: integer, minimum: 2, maximum: 2000, default: 600}}
      responses:
        "200":
          description: One point for each bucket that holds a number
          content:
            application/json:
              schema:
                type: object
                properties:
                  since: {type: string, format: date-time}
                  until: {type: string, format: date-time}
                  step_ms: {type: integer, description: "Like the span, it is widened to whole buckets where only a rollup is left"}
                  unit: {type: [string, "null"], description: That of all the points}
                  units: {type: array, description: "All that the entity had within the span, the last first", items: {type: [string, "null"]}}
                  count: {type: integer, description: The rows that the points stand for}
                  points:
                    type: array
                    items:
                      type: array
                      description: The bucket's start in milliseconds since 1970, and its minimum, mean, maximum and count
                      items: {type: number}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    Until: {name: until, in: query, description: "ISO 8601 with a zone, or milliseconds since 1970. Default: now", schema: {type: string}}
