version: 1
team: { name: acme }
humans: [{ name: Ada, identities: { chat: ada } }]
repos: [{ name: shop, url: . }]
people:
  - { handle: pia, name: Pia, role: pm, model: sonnet, identities: { chat: pia }, repos: { shop: read } }
integrations:
  vcs: local
  tracker: { adapter: local, project: ACME }
  chat: { adapter: logbook, file: logbook.json }
  runtime: { adapter: script, file: script.yaml }
pipeline:
  wake: { coalesce_seconds: 0 }
  policies:
    urgent_to_pm: { when: { not: { has_label: triaged } } }
