region = "eu" # error: A file has no attribute "region"

grop "a" {} # error: Did you mean "group"
reset "a" {} # error: It belongs in a "group" block
group {} # error: Missing label
group "" {} # error: Empty name
group "a" "b" {} # error: takes one label
limits "x" {} # error: takes no label
limits {}
limits {} # error: Duplicate block

group "typos" {
  prun = true # error: Did you mean "prune"
  to   = "latest" # error: It belongs in a "reset" block
  config {} # error: It is an attribute
  client = {} # error: It is a block
  limits {}
  limits {} # error: only one limits block
  reset "r" {} # error: A reset block needs "to"
}

group "never" {
  for_each = {}
  protcol  = "classic" # error: Did you mean "protocol"
  assignor = var.nope # error: Undeclared variable
}

locals {
  nested {} # error: Unsupported block
}
