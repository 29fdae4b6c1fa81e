paths:
  /api/integrations:
    get:
      summary: List integrations by name
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
        - {name: built_in, in: query, description: Also those that fill the built-in tables, schema: {type: boolean}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Integration"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      summary: Create an integration, whether or not its destination is up
      requestBody: {$ref: "#/components/requestBodies/Integration"}
      responses:
        "201": {$ref: "#/components/responses/Integration"}
        default: {$ref: "#/components/responses/Problem"}
  /api/integrations/check:
    post:
      summary: Ask an integration's source and destination whether it would run, and write nothing
      description: If an integration of that name exists, it supplies what is left out, its secrets too.
      requestBody: {$ref: "#/components/requestBodies/Integration"}
      responses:
        "200":
          description: The verdict, within 30 seconds
          content:
            application/json:
              schema:
                type: object
                properties:
                  ok: {type: boolean}
                  delivery: {$ref: "#/components/schemas/Guarantee"}
                  problems: {type: array, items: {type: string}}
                  field: {type: [string, "null"], description: The field that was refused before connecting}
        default: {$ref: "#/components/responses/Problem"}
  /api/integrations/{name}:
    parameters:
      - $ref: "#/components/parameters/IntegrationName"
    get:
      summary: One integration, with its status
      responses:
        "200": {$ref: "#/components/responses/Integration"}
        default: {$ref: "#/components/responses/Problem"}
    put:
      summary: Edit an integration. What is left out stays, and null restores a default
      requestBody: {$ref: "#/components/requestBodies/Integration"}
      responses:
        "200": {$ref: "#/components/responses/Integration"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete an integration with its position, events and dead letters
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/integrations/{name}/events:
    parameters:
      - $ref: "#/components/parameters/IntegrationName"
    get:
      summary: The integration's own events, newest first
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      properties:
                        id: {type: integer}
                        time: {type: string, format: date-time}
                        type:
                          enum: [created, updated, started, stopped, failed, paused, resumed, rejected, gap, notice,
                                 second_node, replay_started, replay_finished, replay_failed, retry_started, retry_finished]
                        message: {type: string}
                        code: {type: [string, "null"], description: "The destination's own, such as a SQLState"}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
  /api/integrations/{name}/replay:
    parameters:
      - $ref: "#/components/parameters/IntegrationName"
    post:
      summary: Read the log again, from a time up to now
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [since]
              properties:
                since: {type: [string, integer], description: "ISO 8601 with a zone, or milliseconds since 1970"}
      responses:
        "202": {$ref: "#/components/responses/Integration"}
        default: {$ref: "#/components/responses/Problem"}
  /api/integrations/{name}/dead-letters:
    parameters:
      - $ref: "#/components/parameters/IntegrationName"
    get:
      summary: The entries that the destination refused, newest first, with the start of each payload
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/DeadLetter"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete them all
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
  /api/integrations/{name}/dead-letters/retry:
    parameters:
      - $ref: "#/components/parameters/IntegrationName"
    post:
      summary: Try them all again
      responses:
        "202": {$ref: "#/components/responses/Integration"}
        default: {$ref: "#/components/responses/Problem"}
  /api/integrations/{name}/dead-letters/{id}:
    parameters:
      - $ref: "#/components/parameters/IntegrationName"
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      summary: One dead letter, with its whole payload
      responses:
        "200":
          description: The letter
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DeadLetter"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Delete one
      responses:
        "204": {description: Deleted}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    IntegrationName: {name: name, in: path, required: true, schema: {type: string}}
  requestBodies:
    Integration:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Integration"}
  responses:
    Integration:
      description: The integration
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Integration"}
  schemas:
    Guarantee:
      description: Null until the destination has answered
      enum: [exactly_once, at_least_once, at_most_once, null]
    Integration:
      type: object
      properties:
        name: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"}
        enabled: {type: boolean, default: true}
        from: {type: string, default: broker, description: "`broker`, or a source URI. Replies show secrets as ***"}
        topics: {type: array, items: {type: string}}
        exclude: {type: array, items: {type: string}}
        events: {type: array, items: {type: string}}
        format: {enum: [json, text, csv, influx, cbor, msgpack, protobuf], default: json, description: "This and the fields up to `key` are shown only if they are set"}
        format_options:
          type: object
          properties:
            columns: {type: array, items: {type: string}}
            delimiter: {type: string}
            decimal: {enum: [".", ","]}
            precision: {enum: [s, ms, us, ns], default: ns}
            descriptor_file: {type: string}
            message: {type: string}
        each: {type: string, description: "JSONata, as are `where`, `time` and the values of `columns`"}
        where: {type: string}
        time: {type: string}
        time_zone: {type: string}
        time_format: {type: string}
        max_future: {type: string, default: 1d}
        columns: {type: object, additionalProperties: {type: string}}
        key: {type: array, items: {type: string}}
        on_change:
          type: [object, "null"]
          properties:
            deadband: {type: number, minimum: 0, default: 0}
            heartbeat: {type: string}
        silent_for: {type: [string, "null"]}
        metadata: {type: object, additionalProperties: {type: string}}
        start: {enum: [now, earliest], default: now}
        on_error: {enum: [dead_letter, skip, retry], default: dead_letter}
        retries: {type: integer, minimum: 0, default: 5}
        retry_pause: {type: string, default: 1s}
        delivery: {enum: [auto, at_least_once, exactly_once], default: auto}
        id: {type: string, readOnly: true, description: Its key in millrace_cursors}
        revision: {type: string, description: "Send it with an edit, to get 409 if the settings have changed since"}
        defined_in: {enum: [api, file, removed_from_file, built_in], readOnly: true}
        status:
          type: object
          readOnly: true
          properties:
            state: {enum: [running, waiting, paused, disabled]}
            reason: {type: [string, "null"]}
            delivery: {$ref: "#/components/schemas/Guarantee"}
            processed: {type: integer}
            errors: {type: integer}
            filtered: {type: integer}
            lag: {type: [integer, "null"]}
            dead_letters: {type: integer}
            replays: {type: integer}
            retrying: {type: boolean}
    DeadLetter:
      type: object
      properties:
        id: {type: integer}
        time: {type: string, format: date-time}
        error: {type: string, description: In the destination's words}
        code: {type: [string, "null"]}
        index: {type: [integer, "null"], description: "Which record of the message it is, if that was split"}
        part: {type: integer, description: "Only for what a forwarder has split: its index there"}
        message: {type: object, description: The message or lifecycle event}
