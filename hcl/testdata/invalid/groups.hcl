cluster "old" {}

group "values" {
  type         = "shared" # error: Did you mean "share"
  protocol     = "kip848" # error: protocol is "classic" or "consumer"
  when_running = "Wait" # error: Did you mean "wait"
  prune        = "yes" # error: true or false is required
  max_skip     = -1 # error: -1 is negative
  max_replay   = 1.5 # error: a whole number is required
  config       = { a = {} } # error: at "a", a string is required
  client {
    library = "kgo" # error: library is "java" or "librdkafka"
  }
}
group "far" {
  cluster = "odl" # error: Undeclared cluster
}
group "share" {
  type     = "share"
  protocol = "classic" # error: A share group has only one protocol
}
group "share" {
  type = "streams" # error: Conflicting types
  reset "r" { to = 1 }
}
group "pruned" {
  prune = true # error: Nothing to keep
}
group "twice" {
  max_skip = 1 # error: also set in the limits block
  limits { max_skip = 2 }
  reset "r" { to = 1 }
}
group "twice" {} # error: also declared at
group "twice" {
  reset "r" { to = 2 } # error: Duplicate reset
}
group "gone" {
  delete = true # error: Remove config, subscription.
  config = {}
  subscription "orders" {}
}
group "gone" {
  reset "pending" { to = 1 } # error: Reset of a deleted group
  reset "past" {
    to      = 1
    applied = "run"
  }
}
group "subscriptions" {
  subscription "orders" {}
  subscription "orders" {} # error: Duplicate subscription
  subscription "audit.*" {} # error: set pattern inside the block
  subscription "a" { pattern = "*.audit" } # error: Invalid pattern
  subscription "b" { pattern = "a)|(b" } # error: Invalid pattern
  subscription "c" { start = 42 } # error: For any other target, write a reset
  subscription "d" { start = "nearest" } # error: For any other target, write a reset
}
