# How a managed node uses its GPUs. `turnout models hardware` lists them. Every field is in docs/nodes.md.
gpus: [0]
layout: span
