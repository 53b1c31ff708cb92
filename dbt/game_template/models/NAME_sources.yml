sources:
  - name: lake
    database: lake
    schema: main
    tables:
      # It exists if the game has facts of its own.
      - name: NAME_facts
