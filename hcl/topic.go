package hcl

import (
	"fmt"

	"kplan/internal/addrs"
)

func notATopic(name string) string {
	return fmt.Sprintf("%s cannot be a topic: a name has at most %d letters, digits, dots, underscores and hyphens, and is not . or ..",
		quote(name), addrs.MaxTopicLength)
}

func (b *body) checkTopic(attribute, topic string) {
	if !addrs.IsTopicName(topic) {
		b.fail(attribute, "Invalid topic name", "%s", notATopic(topic))
	}
}

func (b *body) topic(name string) string {
	topic := b.word(name)
	if topic != "" {
		b.checkTopic(name, topic)
	}
	return topic
}
