// Package production tests the commands under the conditions of a production cluster: ACLs, logins,
// secrets and a second cluster. It runs on kfake, or on real Kafka if KPLAN_KAFKA names a release.
package production
