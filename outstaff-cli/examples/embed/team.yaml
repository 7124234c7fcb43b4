version: 1
team: { name: acme }
humans: [{ name: Ada }]
repos: [{ name: shop, url: . }]
people:
  - { handle: sam, name: Sam, role: developer, model: sonnet, repos: { shop: write } }
integrations:
  vcs: local
  tracker: { adapter: local, project: ACME }
  runtime: { adapter: script, file: script.yaml } # Or `claude`, for a model.
