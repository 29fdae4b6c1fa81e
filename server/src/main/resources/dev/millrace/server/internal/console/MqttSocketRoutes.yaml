paths:
  /api/broker/tickets:
    post:
      summary: Get leave to open one MQTT connection on the HTTP port
      description: >-
        Within 30 seconds, open a WebSocket to `/mqtt?ticket=TICKET` with the subprotocol `mqtt`.
        In CONNECT, send the username and password from this reply, which work on that socket only, or any that the broker knows.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                login: {type: string, default: $operator, description: Whose rules the password gives}
      responses:
        "200":
          description: The ticket
          content:
            application/json:
              schema:
                type: object
                properties:
                  ticket: {type: string}
                  username: {type: string}
                  password: {type: string}
        default: {$ref: "#/components/responses/Problem"}
