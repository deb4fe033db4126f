# Hand over from one group to another, for a blue-green release or a rename.
#
#   kplan apply    then stop blue: the apply waits for that, and copies blue's last commits
#
# Start green when it is done. Once blue is no longer needed, declare it with delete = true.

cluster {
  bootstrap_servers = ["localhost:9092"]
}

group "checkout-green" {
  when_running = "wait"

  subscription "orders" {}

  reset "take-over-from-blue" {
    to     = same_as("checkout-blue")
    create = true
  }
}
