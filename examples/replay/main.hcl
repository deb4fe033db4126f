# Replay from a point in time, while the application keeps running.
#
#   kplan init     once for the cluster
#   kplan apply
#
# The reset runs once. Keep the block as a record, or delete it.

cluster {
  bootstrap_servers = ["localhost:9092"]
}

limits {
  max_skip   = 0
  max_replay = 5000000
}

group "billing" {
  subscription "orders" {}

  reset "INC-4211" {
    to     = "2026-01-01T02:05:00+01:00"
    reason = "Replay after release 4.2 dropped refunds."
  }
}
