eu:
  max_lag: 50000
  replays:
    reindex-mapping-v7: "2026-01-01T00:30:00Z"
us:
  max_lag: 50000
apac:
  max_lag: 10000
