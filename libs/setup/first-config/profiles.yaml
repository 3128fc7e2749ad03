# How Turnout routes requests for the model "auto". Saved changes apply within 2 seconds.
profiles:
  auto:
    # What the route "local" means. "*" is the first chat model that the fleet serves.
    local_model: "*"
    # The first rule that matches picks the route.
    rules:
      - name: secrets stay local
        when: { sensitive: true }
        route: local
      - name: hard work
        when: { difficulty: [hard] }
        route: local
      - name: code and math
        when: { task: [code, math] }
        route: local
      - name: everything else
        route: local

# To send hard work to a provider, run `turnout init` with the provider's key in the environment. Or, by hand:
# 1. Write providers.yaml in this folder, and put the provider's API key in keys/anthropic.
#      providers:
#        anthropic: {type: anthropic}
# 2. Set the route of "hard work" to anthropic/claude-sonnet-5-5.
# 3. Set the client's policy to hybrid in clients.yaml.
# 4. The starter model withdraws once there is a provider. With no server of your own, also set the routes of
#    "code and math" and "everything else" to a provider's model, such as anthropic/claude-haiku-5-5.

# Keeps a reader of the logs from guessing a secret by its fingerprint.
fingerprint_salt: "SALT"
