cluster {
  bootstrap_servers = [] # error: cannot be empty
  id                = "" # error: cannot be empty
  tls { # error: Add cert_file
    key_file = "key.pem"
  }
}
cluster {} # error: Duplicate cluster

cluster "old" {
  bootstrap_servers = { a = 1 } # error: a list is required, and this is a map
  sasl {
    mechanism = "scram-sha-265" # error: not "SCRAM-SHA-265". Did you mean
  }
}
cluster "plain" {
  sasl { # error: PLAIN needs password
    mechanism = "plain"
    username  = "me"
    region    = "eu-west-1" # error: PLAIN does not use region
  }
}
cluster "both" {
  sasl {
    mechanism = "OAUTHBEARER"
    token     = "t"
    client_id = "me" # error: with a token does not use client_id
  }
}
cluster "half" {
  sasl { # error: needs client_secret
    mechanism      = "OAUTHBEARER"
    token_endpoint = "https://login.example/token"
    client_id      = "me"
  }
}
cluster "none" {
  sasl {} # error: needs "mechanism"
}

state {
  topic = "a"
  file  = "b" # error: in a topic or in a file
}
state {} # error: Duplicate state
state "olde" {} # error: Did you mean "old"
state "old" {
  topic = "my ledger" # error: Invalid topic name
}
