group "list" {
  for_each = ["a"] # error: Put toset() around
}
group "numbers" {
  for_each = toset([1]) # error: only of strings
}
group "null" {
  for_each = null # error: this is null
}
group "hole" {
  for_each = toset(["hole", null]) # error: holds a null
}
group "self" {
  for_each = each.value # error: No for_each here
}
group "outside" {
  assignor = each.key # error: No for_each here
}
group "same" {
  for_each = toset(["a", "b", "c"])
  name     = "same" # error: gives the name "same" twice
}
group "blank" { # error: Empty name
  for_each = toset([""])
}
group "once" {
  for_each = { x = "one", y = "two", z = "three" }
  protocol = each.value # error: not "one". (First seen for each.key "x".)
  assignor = each.valeu # error: Write each.key or each.value
  reset "r" { to = 1 }
  reset "r" { to = 2 } # error: Duplicate reset
}
