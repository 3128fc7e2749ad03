# Paid model services. Every field is in docs/configuration.md.
# Keys do not go here: put each in keys/<name>, or in the environment. A provider with no key is skipped.
providers:
  # Key: keys/anthropic or ANTHROPIC_API_KEY. The prices of current models are built in.
  anthropic:
    type: anthropic
    models: [claude-sonnet-5-5, claude-haiku-5-5]

  # Key: keys/openai or OPENAI_API_KEY. Prices come from catalog.json.
  openai:
    type: openai
    base_url: https://api.openai.com/v1
    models: [gpt-5-mini]

  # Any OpenAI-compatible service, with prices of your own.
  hosted:
    type: openai
    base_url: https://llm.example.com/v1
    key_env: HOSTED_LLM_KEY
    concurrency: 32
    provider_batch: false # batches' lines are sent live, not through its own batch API
    timeout_seconds: 120
    prices: # US dollars per million tokens
      big-model: { input: 0.6, output: 2.4, cache_read: 0.15, context: 131072, max_output: 16384 }
