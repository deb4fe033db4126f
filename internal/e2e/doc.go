// Package e2e tests kplan as its users meet it. Each script in testdata runs the real commands
// against a cluster of its own: kfake, or real Kafka when KPLAN_KAFKA names a release.
//
// Besides testscript's own verbs, a script has those in verbs_test.go and consumer_test.go. It finds
// the cluster's address in $BROKER, and a cluster block for it in cluster.hcl. Record N of a seeded
// topic is stamped N minutes after 2026-01-01T00:00Z.
package e2e
