paths:
  /api/broker/logins:
    get:
      summary: The logins, by name
      parameters:
        - $ref: "#/components/parameters/After"
        - $ref: "#/components/parameters/Limit"
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Login"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      summary: Add a login. It needs a name, and a profile or rules. Without a password, one is generated.
      requestBody: {$ref: "#/components/requestBodies/LoginEdit"}
      responses:
        "201": {$ref: "#/components/responses/Login"}
        "400": {$ref: "#/components/responses/Problem"}
        "409": {$ref: "#/components/responses/Problem"}
  /api/broker/logins/import:
    post:
      summary: Add all of the users in Mosquitto's password file, or none
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [passwords]
              properties:
                passwords: {type: string, description: The text of the password file}
                acl: {type: string, description: The text of the ACL file}
                profile: {type: string, description: For the users whom no ACL file names}
                site:
                  type: object
                  description: For a whole broker. A user that cannot be a login is then noted, and stops nothing.
                  properties:
                    anonymous: {type: boolean, description: Add a login with the rules for anonymous clients}
                    certificates: {type: boolean, description: Add the users that only the ACL file names}
      responses:
        "201":
          description: All were added
          content:
            application/json:
              schema:
                type: object
                properties:
                  imported: {type: integer, description: The number of users}
                  anonymous_login: {type: [string, "null"], description: The login added for anonymous clients}
                  notes: {type: array, items: {type: string}, description: What was not carried over}
        "400": {$ref: "#/components/responses/Problem"}
        "409": {$ref: "#/components/responses/Problem"}
  /api/broker/logins/{name}:
    get:
      summary: One login
      parameters:
        - $ref: "#/components/parameters/LoginName"
      responses:
        "200": {$ref: "#/components/responses/Login"}
        "404": {$ref: "#/components/responses/Problem"}
    put:
      summary: Change a login, and keep what is left out. A new password disconnects its clients.
      parameters:
        - $ref: "#/components/parameters/LoginName"
      requestBody: {$ref: "#/components/requestBodies/LoginEdit"}
      responses:
        "200": {$ref: "#/components/responses/Login"}
        "400": {$ref: "#/components/responses/Problem"}
        "404": {$ref: "#/components/responses/Problem"}
    delete:
      summary: Remove a login, disconnect its clients and end its sessions
      parameters:
        - $ref: "#/components/parameters/LoginName"
      responses:
        "204": {description: It is gone}
        "404": {$ref: "#/components/responses/Problem"}
  /api/broker/profiles:
    get:
      summary: The profiles that a login can start from
      parameters:
        - name: name
          in: query
          description: A login's name, to see what each profile would give it
          schema: {type: string}
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                type: object
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Profile"}}
                  next: {$ref: "#/components/schemas/Next"}
        default: {$ref: "#/components/responses/Problem"}
components:
  parameters:
    LoginName:
      name: name
      in: path
      required: true
      schema: {type: string}
  requestBodies:
    LoginEdit:
      required: true
      content:
        application/json:
          schema:
            type: object
            description: A list that is given replaces that list of the profile.
            properties:
              name: {type: string, minLength: 1, maxLength: 128}
              password: {type: string, writeOnly: true, description: 1 to 72 bytes}
              profile: {type: [string, "null"]}
              publish: {$ref: "#/components/schemas/Rules"}
              subscribe: {$ref: "#/components/schemas/Rules"}
              deny_publish: {$ref: "#/components/schemas/Rules"}
              deny_subscribe: {$ref: "#/components/schemas/Rules"}
              filter_subscriptions: {type: boolean}
              fallback: {$ref: "#/components/schemas/FallbackRules"}
              generate_password: {type: boolean, description: Replace the password with a generated one}
              revision: {type: string}
  responses:
    Login:
      description: The login
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Login"}
  schemas:
    Rules:
      type: array
      description: Topic filters, in which `%u` is the login's name, `%p` the discovery prefix and `%c` the client id
      maxItems: 1000
      items: {type: string, maxLength: 512}
    ExpandedRules:
      type: object
      description: The rules with `%u` and `%p` filled in
      properties:
        publish: {type: array, items: {type: string}}
        subscribe: {type: array, items: {type: string}}
        deny_publish: {type: array, items: {type: string}}
        deny_subscribe: {type: array, items: {type: string}}
    FallbackRules:
      type: [object, "null"]
      description: Decides the topics that the login's own lists neither grant nor deny
      properties:
        publish: {$ref: "#/components/schemas/Rules"}
        subscribe: {$ref: "#/components/schemas/Rules"}
        deny_publish: {$ref: "#/components/schemas/Rules"}
        deny_subscribe: {$ref: "#/components/schemas/Rules"}
    Login:
      type: object
      properties:
        name: {type: string}
        password: {type: string, description: Only in the answer to the request that had it generated}
        profile: {type: [string, "null"], description: Null once the rules differ from the profile's}
        publish: {$ref: "#/components/schemas/Rules"}
        subscribe: {$ref: "#/components/schemas/Rules"}
        deny_publish: {$ref: "#/components/schemas/Rules"}
        deny_subscribe: {$ref: "#/components/schemas/Rules"}
        filter_subscriptions: {type: boolean, description: Any subscription is accepted and is sent only what it may read}
        fallback: {$ref: "#/components/schemas/FallbackRules"}
        expanded: {$ref: "#/components/schemas/ExpandedRules"}
        created_at: {type: string, format: date-time}
        revision: {type: string, description: "Send it with an edit, to get 409 if the login has changed since"}
    Profile:
      type: object
      properties:
        name: {type: string}
        description: {type: string}
        publish: {$ref: "#/components/schemas/Rules"}
        subscribe: {$ref: "#/components/schemas/Rules"}
        expanded:
          description: Null without a name, or if the name is refused
          oneOf: [{$ref: "#/components/schemas/ExpandedRules"}, {type: "null"}]
        problem: {type: [string, "null"], description: Why this profile refuses the name}
