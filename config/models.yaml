# A managed node's settings for its models, by id. A model needs no entry. Every field is in docs/nodes.md.
qwen3-30b-a3b-q4_k_m:
  preset: agentic
  # Four requests at once, each with a quarter of the context that fits.
  parallel: 4
  fit: context
  moe: { cpu_layers: 12 }

gpt-oss-20b-mxfp4:
  reasoning: { var: reasoning_effort, value: low }
  args: [--cache-reuse, "256"]
