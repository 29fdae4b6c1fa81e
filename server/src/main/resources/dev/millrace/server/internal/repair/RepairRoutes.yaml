paths:
  /api/devices/{id}:
    put:
      summary: Give a device a name that outlasts announcements, in its past rows too
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name]
              properties:
                name: {type: string, minLength: 1, maxLength: 256}
      responses:
        "200":
          description: It is renamed
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: string}
                  name: {type: string}
                  finished: {type: boolean}
                  problem: {type: [string, "null"]}
                  readings: {type: integer, description: How many rows changed}
        "202": {description: "The same, but past rows follow once history's database answers"}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/{id}/recompute:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
    post:
      summary: Make a device's readings again from messages, with its present config
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                since: {type: string, description: "The arrival of the first message to read, with its zone"}
      responses:
        "200":
          description: What became of its readings
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: string}
                  finished: {type: boolean}
                  problem: {type: [string, "null"]}
                  replaced: {type: integer}
                  added: {type: integer}
                  removed: {type: integer}
                  unchanged: {type: integer}
                  without_message: {type: integer, description: Those that stay because their message is not there}
                  erased: {type: integer, description: Those that were left out because an erasure covers them}
                  buckets_left: {type: integer, description: Above 0 if rollup buckets stay because keep has cut them}
        "202": {description: "The same so far. It goes on once history's database answers"}
        default: {$ref: "#/components/responses/Problem"}
  /api/repairs:
    get:
      summary: List the recent erasures, renamings and recomputations, oldest first
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: A page of repairs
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
                        id: {type: string}
                        time: {type: string, format: date-time}
                        task: {type: string}
                        state: {type: string, enum: [unfinished, done, failed]}
                        problem: {type: [string, "null"]}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
