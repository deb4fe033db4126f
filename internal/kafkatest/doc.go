// Package kafkatest runs real Apache Kafka on loopback for tests, from its Maven Central jars.
// It needs Java 25 and Maven 3.10, and a Unix system.
//
// A test calls [Real], which skips unless KPLAN_KAFKA names a release; other programs call [Start].
// [StartApp] runs an ordinary Java consumer and reports what it receives. A [Proxy] stands between
// a client and the brokers to count, delay or break requests, or to hide API versions.
//
// Brokers and applications die with the process that started them.
package kafkatest
