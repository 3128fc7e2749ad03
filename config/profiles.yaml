# Where requests go. Every field is in docs/configuration.md.

# A request with one of these words stays local, like one that holds a secret.
sensitive_words: [project-nightjar]

# Model names that clients send, and what they stand for.
aliases:
  gpt-4o: auto
  cheap: auto:thrifty
  smart: anthropic/claude-sonnet-5-5

classifier:
  k: 5 # how many of the nearest examples vote

profiles:
  # The model "auto". The first rule that matches picks the route.
  auto:
    local_model: "*" # the first chat model that the fleet serves
    rules:
      - name: private work
        when: { sensitive: true }
        route: local
      - name: asked for a provider
        when: { hint: [cloud] }
        route: anthropic/claude-sonnet-5-5
      - name: past the local context
        when: { prompt_tokens_over: local_context }
        route: anthropic/claude-haiku-5-5
      - name: hard problems
        when: { task: [code, math], difficulty: [hard] }
        route: anthropic/claude-sonnet-5-5
      - name: routine work
        route: local
    fallback: [local, anthropic/claude-haiku-5-5]
    local_wait_seconds: 30

  # The model "auto:thrifty": local, unless no node starts to answer within two minutes.
  thrifty:
    local_model: "*"
    fallback: [openai/gpt-5-mini]
    local_wait_seconds: 120

  # The model "auto:tiers": router.json picks the cheapest tier that can do the task. See docs/tiers.md.
  tiers:
    local_model: "*"
    rules:
      - name: by tier
        route: tier
