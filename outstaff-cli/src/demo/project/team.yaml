version: 1
team: { name: acme, product: Acme Shop }
humans:
  - name: Ada
    identities: { vcs: ada, tracker: ada, chat: ada }
repos:
  - { name: shop, url: ., kind: primary, checks: [sh test.sh] }
people:
  - { handle: sam, name: Sam, role: developer, model: sonnet, repos: { shop: write } }
integrations:
  vcs: { adapter: local }
  tracker: { adapter: local, project: ACME }
  runtime: { adapter: script, file: script.yaml }
