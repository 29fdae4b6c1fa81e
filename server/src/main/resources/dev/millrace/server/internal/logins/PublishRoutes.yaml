paths:
  /publish/{topic}:
    post:
      summary: Publish the body at QoS 1, under a login's rules. It needs the setting http.publish.
      security: [{login: []}, {jwt: []}]
      parameters:
        - {name: topic, in: path, required: true, description: The rest of the path with its slashes, schema: {type: string}}
        - {name: retain, in: query, schema: {type: boolean, default: false}}
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "204": {description: The message is on disk}
        "401": {$ref: "#/components/responses/Problem"}
        "403": {$ref: "#/components/responses/Problem"}
        "413": {$ref: "#/components/responses/Problem"}
        "503": {$ref: "#/components/responses/Problem"}
        default: {$ref: "#/components/responses/Problem"}
components:
  securitySchemes:
    login: {type: http, scheme: basic, description: A login's name and its password or JWT}
    jwt: {type: http, scheme: bearer, bearerFormat: JWT, description: A JWT that broker.jwt accepts}
