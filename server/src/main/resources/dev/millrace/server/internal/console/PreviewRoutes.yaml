paths:
  /api/templates/preview:
    post:
      summary: Show the records of a message or event, and bind a template's placeholders to the first. No SQL is run
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: These fields of an integration, with any of its shaping fields, and at most one of the two templates
              properties:
                name: {type: string}
                to: {type: string, default: embedded, description: "A database, or a webhook, to which nothing is sent"}
                body: {type: string, description: For a webhook}
                batch: {type: integer, description: For a webhook}
                topics: {type: array, items: {type: string}, default: ["#"]}
                exclude: {type: array, items: {type: string}}
                events: {type: array, items: {type: string}}
                metadata: {type: object, additionalProperties: {type: string}}
                prefer_topic: {type: string, description: "Bind to this topic's last message, if the filters match it"}
                recent: {type: integer, minimum: 0, maximum: 10, default: 0, description: How many of the latest messages to show the records of}
                topic: {type: string, description: "With `payload`, a message to use in place of the newest"}
                payload: {type: string}
                is_base64: {type: boolean, default: false}
                sql: {type: string}
                events_sql: {type: string}
                latest: {type: string}
      responses:
        "200":
          description: Values are null if nothing recent matches
          content:
            application/json:
              schema:
                type: object
                properties:
                  placeholders: {type: array, items: {type: string}, description: "The names on offer, less those of the payload and the properties"}
                  problem: {type: [string, "null"], description: Why the template would be refused}
                  message: {$ref: "#/components/schemas/ShownMessage"}
                  event:
                    type: [object, "null"]
                    properties:
                      time: {type: string, format: date-time}
                      event_type: {type: string}
                      client_id: {type: [string, "null"]}
                  records:
                    type: array
                    description: The first 200
                    items:
                      type: object
                      properties:
                        index: {type: [integer, "null"]}
                        fate: {enum: [kept, dropped, bad]}
                        time: {type: [string, "null"], format: date-time}
                        content: {type: [string, "null"]}
                        body: {type: [string, "null"], description: "What a webhook would be sent of it, up to 10,000 characters"}
                        key: {type: [string, "null"], description: "Its series as JSON, if `on_change` or `latest` is set"}
                        step: {enum: [topics, format, each, where, on_change, null], description: The one that dropped it}
                        reason: {type: [string, "null"]}
                  recent:
                    type: array
                    description: Newest first, with 200 records in all. Each message is taken by itself
                    items:
                      type: object
                      properties:
                        topic: {type: string}
                        time: {type: string, format: date-time}
                        records: {type: array, items: {type: object}, description: As above}
                  notes: {type: array, items: {type: string}, description: What the steps with state would do with later messages}
                  bindings:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        type: {enum: [text, integer, bigint, number, boolean, time, bytes, payload_field]}
                        value: {type: [string, "null"]}
        default: {$ref: "#/components/responses/Problem"}
