models:
  - name: stg_NAME__facts
    description: One row per move that the last judge has judged, with the game's own facts too.
