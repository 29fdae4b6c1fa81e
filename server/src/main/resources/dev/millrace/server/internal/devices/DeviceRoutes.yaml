paths:
  /api/devices:
    get:
      summary: List devices by id, with their latest values but without their configs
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
                  items: {type: array, items: {$ref: "#/components/schemas/Device"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/summary:
    get:
      summary: Count devices, reviews and problems
      responses:
        "200":
          description: The counts
          content:
            application/json:
              schema:
                type: object
                properties:
                  enabled: {type: boolean, description: The setting broker.discovery}
                  devices: {type: integer}
                  reviews: {type: integer}
                  problems: {type: integer}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/problems:
    get:
      summary: List the topics whose config or data was refused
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
                  items: {type: array, items: {$ref: "#/components/schemas/DeviceProblem"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Empty the list of problems
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/{id}:
    get:
      summary: Show a device with its configs
      parameters:
        - $ref: "#/components/parameters/DeviceId"
      responses:
        "200": {$ref: "#/components/responses/Device"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      summary: Forget a device until it next announces itself or is recognised; its readings stay
      parameters:
        - $ref: "#/components/parameters/DeviceId"
      responses:
        "204": {description: Done}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/{id}/accept:
    post:
      summary: Record a device, and hold other logins' changes to it
      parameters:
        - $ref: "#/components/parameters/DeviceId"
      responses:
        "200": {$ref: "#/components/responses/Device"}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/{id}/ignore:
    post:
      summary: Stop recording a device
      parameters:
        - $ref: "#/components/parameters/DeviceId"
      responses:
        "200": {$ref: "#/components/responses/Device"}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/{id}/review/apply:
    post:
      summary: Put the held changes in force
      parameters:
        - $ref: "#/components/parameters/DeviceId"
        - $ref: "#/components/parameters/Revision"
      responses:
        "200": {$ref: "#/components/responses/Device"}
        default: {$ref: "#/components/responses/Problem"}
  /api/devices/{id}/review/reject:
    post:
      summary: Drop the held changes
      parameters:
        - $ref: "#/components/parameters/DeviceId"
        - $ref: "#/components/parameters/Revision"
      responses:
        "200": {$ref: "#/components/responses/Device"}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    DeviceId: {name: id, in: path, required: true, schema: {type: string}}
    Revision:
      name: revision
      in: query
      description: That of the review which was shown. If what is held has changed since, the answer is 409.
      schema: {type: string}
  responses:
    Device:
      description: The device, with its configs
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Device"}
  schemas:
    Device:
      type: object
      properties:
        id: {type: string, description: Its device_id in readings}
        name: {type: string}
        format: {enum: [homeassistant, tasmota, shelly, sparkplug]}
        manufacturer: {type: [string, "null"]}
        model: {type: [string, "null"]}
        state: {enum: [discovered, accepted, ignored]}
        announced_by: {type: [string, "null"], description: "The login, or null for an anonymous client"}
        client_id: {type: [string, "null"]}
        online: {type: [boolean, "null"], description: Null while there is no sign either way}
        last_seen: {type: [string, "null"], format: date-time}
        counters:
          type: object
          description: Since the node started
          properties:
            unreadable_messages: {type: integer}
            unread_values: {type: integer}
            messages_from_other_logins: {type: integer}
            unknown_aliases: {type: integer}
            sequence_gaps: {type: integer}
        review: {$ref: "#/components/schemas/DeviceReview"}
        entities: {type: array, items: {$ref: "#/components/schemas/DeviceEntity"}}
        problems: {type: array, items: {$ref: "#/components/schemas/DeviceProblem"}}
        unread:
          type: array
          description: What it has lately sent that gave no reading. Left out of a list of devices
          items:
            type: object
            properties:
              topic: {type: string}
              what: {type: [string, "null"], description: "The entity or field, or null for the whole message"}
              reason: {type: string, description: The latest}
              count: {type: integer}
              time: {type: string, format: date-time}
        configs:
          type: array
          items:
            type: object
            properties:
              topic: {type: string}
              login: {type: [string, "null"]}
              client_id: {type: [string, "null"]}
              time: {type: string, format: date-time}
              config: {type: string, description: JSON text}
    DeviceEntity:
      type: object
      description: The value, text and time are the latest since the node started
      properties:
        name: {type: string}
        unit: {type: [string, "null"]}
        topic: {type: string}
        problem: {type: [string, "null"], description: Why it gives no readings}
        value: {type: [number, "null"]}
        text: {type: [string, "null"]}
        time: {type: [string, "null"], format: date-time}
    DeviceReview:
      type: [object, "null"]
      description: The held changes of the login that has waited longest
      properties:
        login: {type: [string, "null"]}
        client_id: {type: [string, "null"]}
        time: {type: string, format: date-time}
        revision: {type: string}
        changes:
          type: array
          items:
            type: object
            properties:
              topic: {type: string}
              current: {type: [string, "null"], description: "The config in force, or null if this would be a new one"}
              proposed: {type: [string, "null"], description: Null for a removal}
    DeviceProblem:
      type: object
      properties:
        topic: {type: string}
        reason: {type: string}
        login: {type: [string, "null"]}
        client_id: {type: [string, "null"]}
        time: {type: string, format: date-time}
