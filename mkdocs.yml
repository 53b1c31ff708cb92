site_name: plylake
theme:
  name: readthedocs
  highlightjs: false  # it would load from the network
hooks: [docs/hooks.py]
exclude_docs: |
  /hooks.py
  __pycache__/
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md]

strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: README.md
  - Guide:
      - guide/tutorial.md
      - guide/people.md
      - guide/plugins.md
      - guide/placement.md
      - guide/rating.md
      - guide/server.md
      - guide/app.md
      - guide/operations.md
      - guide/s3.md
      - guide/querying.md
      - guide/features.md
      - guide/study.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/mappings.md
      - reference/formats.md
      - reference/schema.md
      - reference/games.md
      - reference/glossary.md
  - About:
      - about/architecture.md
      - about/results.md
      - about/performance.md
      - CHANGELOG.md
      - CONTRIBUTING.md
