paths:
  /api/sign-in-links:
    post:
      summary: Make a link that signs in to the console, once and within 15 minutes
      responses:
        "200":
          description: The link
          content:
            application/json:
              schema:
                type: object
                properties:
                  path: {type: string, description: To be added to the node's URL}
        default: {$ref: "#/components/responses/Problem"}
  /sign-in:
    post:
      summary: Trade a token, or a link's code, for a session
      description: Send either one in the Authorization header. A code is spent by it.
      parameters:
        - name: remember
          in: query
          description: The session lasts 90 days, rather than one
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: The session
          content:
            application/json:
              schema:
                type: object
                properties:
                  token: {type: string, description: "The session's secret, to be sent in place of a token"}
                  name: {type: string, description: Of the token that it stands for}
                  role: {type: string, enum: [viewer, admin]}
                  expires_at: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Problem"}
  /api/session:
    delete:
      summary: End the session that sends this, with its connections and queries
      responses:
        "204": {description: It has ended}
        default: {$ref: "#/components/responses/Problem"}
