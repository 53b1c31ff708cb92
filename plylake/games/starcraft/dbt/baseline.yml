metrics: [apm, select_by_hotkeys]
speed: apm
efficiency: select_by_hotkeys / nullif(apm / 60, 0)
