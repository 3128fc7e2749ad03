# Who may call the gateway. Every field is in docs/configuration.md.
budget: { monthly_usd: 500 } # of the whole fleet

clients:
  # The built-in client. Its key is in a file of its own, and without this entry it is local-only.
  - name: default
    policy: hybrid
    budget: { daily_usd: 2, monthly_usd: 20 }

  # No key matches the two hashes below. Make a key, and put its hash in their place:
  #   KEY=$(openssl rand -hex 24); echo "$KEY"; printf %s "$KEY" | sha256sum
  - name: coding-agent
    key_sha256: "0000000000000000000000000000000000000000000000000000000000000001"
    policy: hybrid
    allow_hint: true # may send X-Sibyl-Route: cloud
    weight: 2 # twice the usual share of a busy model
    budget: { daily_usd: 10, monthly_usd: 150, conversation_usd: 3 }
    models: [auto, anthropic/*] # the only names that it may ask for

  - name: payroll
    key_sha256: "0000000000000000000000000000000000000000000000000000000000000002"
    policy: local-only # never reaches a provider
    cache: { ttl_seconds: 3600, max_mb: 64 } # a repeated request gets the stored answer
