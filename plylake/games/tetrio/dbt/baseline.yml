metrics: [apm, pps]
speed: pps
efficiency: apm / nullif(60 * pps, 0)
