# StarCraft II players, by Blair, Thompson, Henrey and Chen, from the UCI repository.
game: starcraft
namespace: skillcraft
per: player
player: GameID
rating: LeagueIndex
method: league
telemetry:
  age: Age
  hours_per_week: HoursPerWeek
  total_hours: TotalHours
  apm: APM
  select_by_hotkeys: SelectByHotkeys
  assign_to_hotkeys: AssignToHotkeys
  unique_hotkeys: UniqueHotkeys
  minimap_attacks: MinimapAttacks
  minimap_right_clicks: MinimapRightClicks
  number_of_pacs: NumberOfPACs
  gap_between_pacs: GapBetweenPACs
  action_latency: ActionLatency
  actions_in_pac: ActionsInPAC
  total_map_explored: TotalMapExplored
  workers_made: WorkersMade
  unique_units_made: UniqueUnitsMade
  complex_units_made: ComplexUnitsMade
  complex_abilities_used: ComplexAbilitiesUsed
not_features: [age, hours_per_week, total_hours]
