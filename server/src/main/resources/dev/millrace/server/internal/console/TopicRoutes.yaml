paths:
  /api/topics/tree:
    post:
      summary: Some rows of the topic tree, with last values
      description: >-
        The first request starts a watch on the broker, which ends a minute after the last.
        It starts out with the retained messages and the end of the log.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                open: {type: array, maxItems: 10000, items: {type: string}, description: The branches that show their children}
                search: {type: string, description: "Part of a topic in any case, or a filter with + or #. The rows are then the topics that match"}
                find: {type: string, description: A topic whose row is wanted}
                offset: {type: integer, minimum: 0, default: 0}
                limit: {type: integer, minimum: 1, maximum: 500, default: 100}
      responses:
        "200":
          description: The rows from `offset` on
          content:
            application/json:
              schema:
                type: object
                properties:
                  topics: {type: integer, description: In the whole tree}
                  total: {type: integer, description: Rows at all offsets}
                  offset: {type: integer}
                  found: {type: integer, description: "The offset of the row of `find`, or -1"}
                  loading: {type: boolean, description: Topics from before the watch are still being added}
                  full: {type: boolean, description: Some topics were left out for lack of room}
                  rows: {type: array, items: {$ref: "#/components/schemas/TopicRow"}}
        default: {$ref: "#/components/responses/Problem"}
  /api/topics/last:
    get:
      summary: A topic's last message and its retained one. It starts or renews the watch
      parameters:
        - $ref: "#/components/parameters/Topic"
      responses:
        "200":
          description: Either message may be null
          content:
            application/json:
              schema:
                type: object
                properties:
                  messages: {type: integer, description: Since the watch began}
                  last: {$ref: "#/components/schemas/ShownMessage"}
                  retained: {$ref: "#/components/schemas/ShownMessage"}
        default: {$ref: "#/components/responses/Problem"}
  /api/topics/retained:
    delete:
      summary: Clear a retained message, by publishing an empty one as `$operator`
      parameters:
        - $ref: "#/components/parameters/Topic"
      responses:
        "204": {description: It is cleared on disk}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    Topic: {name: topic, in: query, required: true, schema: {type: string}}
  schemas:
    TopicRow:
      type: object
      properties:
        topic: {type: string}
        name: {type: string, description: The last level}
        depth: {type: integer}
        children: {type: integer}
        topics: {type: integer, description: This one and all below it}
        messages: {type: integer, description: To those topics since the watch began}
        retained: {type: boolean}
        last:
          type: [object, "null"]
          properties:
            time: {type: string, format: date-time}
            payload: {type: string, description: Its first 160 bytes}
            is_base64: {type: boolean}
            size: {type: integer}
    ShownMessage:
      type: [object, "null"]
      properties:
        topic: {type: string}
        time: {type: string, format: date-time}
        payload: {type: string, description: At most its first 64 KiB}
        is_base64: {type: boolean}
        truncated: {type: boolean}
        size: {type: integer}
        qos: {type: integer}
        client_id: {type: [string, "null"]}
        username: {type: [string, "null"]}
        content_type: {type: [string, "null"]}
        user_properties:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              value: {type: string}
