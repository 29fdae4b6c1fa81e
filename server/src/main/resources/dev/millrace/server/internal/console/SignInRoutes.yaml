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
      summary: Trade a link's code for the token
      description: The link's code takes the token's place in the Authorization header.
      responses:
        "200":
          description: The code is now spent
          content:
            application/json:
              schema:
                type: object
                properties:
                  token: {type: string}
        default: {$ref: "#/components/responses/Problem"}
