# Many groups from one block. To replay a region, add a named time to it in regions.yaml.

cluster {
  bootstrap_servers = ["localhost:9092"]
}

locals {
  regions = yamldecode(file("regions.yaml"))
}

group "indexer" {
  for_each = local.regions
  name     = "indexer-${each.key}"

  subscription "events" {
    name    = "events.${each.key}"
    start   = "earliest"
    max_lag = each.value.max_lag
  }

  reset "replay" {
    for_each = try(each.value.replays, {})
    to       = each.value
  }
}
