paths:
  /api/cluster:
    get:
      summary: The members of the cluster, as this one finds them
      description: It answers with or without a leader. A single node has no members.
      responses:
        "200":
          description: The members, in order of address
          content:
            application/json:
              schema:
                type: object
                properties:
                  leader: {type: [string, "null"], description: The leader's address}
                  members:
                    type: array
                    items:
                      type: object
                      properties:
                        address: {type: string}
                        state: {enum: [leader, follower, candidate, joining, waiting, unreachable]}
                        lag: {type: [integer, "null"], description: Bytes of the log that it lacks}
                        database_lag: {type: integer, description: Transactions that its embedded database has yet to make}
                        problems: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Problem"}
  /api/cluster/step-down:
    post:
      summary: Have the leader hand over to another member
      responses:
        "200":
          description: Another member leads
          content:
            application/json:
              schema:
                type: object
                properties:
                  leader: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /api/cluster/replace:
    post:
      summary: Give a lost member's vote to the wiped or new machine that waits for it
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [member]
              properties:
                member: {type: string, description: The lost member's address}
      responses:
        "204": {description: The newcomer votes}
        default: {$ref: "#/components/responses/Problem"}
