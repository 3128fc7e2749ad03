# Who may call Turnout. Saved changes apply within 2 seconds.
clients:
  # The built-in client. Its key is in keys/default in the data folder.
  - name: default
    # local-only never reaches a provider. hybrid follows the rules in profiles.yaml.
    policy: local-only
    budget: { daily_usd: 5, monthly_usd: 50 }

  # Another client needs the SHA-256 of a key that you choose: printf %s "$KEY" | sha256sum
  # - name: laptop
  #   key_sha256: <64 hex digits>
  #   policy: hybrid
  #   budget: {daily_usd: 2}
