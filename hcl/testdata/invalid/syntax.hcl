group "a" {
  prune = # error: Invalid expression
}
