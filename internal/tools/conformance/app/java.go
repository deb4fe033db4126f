package app

import (
	"fmt"

	"kplan/internal/kafkatest"
)

// javaAssignors leaves out Range, which is what Java's default list comes to.
var javaAssignors = map[Assignor]string{
	RoundRobin:  "RoundRobinAssignor",
	Sticky:      "StickyAssignor",
	Cooperative: "CooperativeStickyAssignor",
}

func startJava(jvm *kafkatest.JVM, c Config) (Member, error) {
	properties := []string{fmt.Sprint("max.poll.records=", c.batchSize())}
	for key, value := range c.properties() {
		properties = append(properties, key+"="+value)
	}
	if class, ok := javaAssignors[c.Assignor]; ok {
		properties = append(properties, "partition.assignment.strategy=org.apache.kafka.clients.consumer."+class)
	}
	if c.MetadataAge > 0 {
		properties = append(properties, fmt.Sprint("metadata.max.age.ms=", c.MetadataAge.Milliseconds()))
	}
	return jvm.StartApp(kafkatest.AppConfig{
		Topics: c.Topics, Pattern: c.Pattern, Commit: c.Commit, Work: c.Work,
		Properties: properties, OnEvent: c.OnEvent,
	})
}
