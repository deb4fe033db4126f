# Move a group to another cluster, to which its topic is being mirrored.
#
#   export KPLAN_VAR_old=old-kafka:9092 KPLAN_VAR_new=new-kafka:9092
#   kplan init
#   kplan apply    then stop the application: the apply waits for that, and translates its last commits
#
# Start the application on the new cluster when it is done. It may read some records a second time.

variable "old" {
  description = "The brokers that the group leaves."
  type        = string
}

variable "new" {
  description = "The brokers that it moves to."
  type        = string
}

cluster "old" {
  bootstrap_servers = var.old
}

cluster "new" {
  bootstrap_servers = var.new
}

group "billing" {
  cluster      = "new"
  when_running = "wait"

  subscription "orders" {}

  reset "leave-old" {
    to     = same_as("billing", "old")
    create = true
  }
}
