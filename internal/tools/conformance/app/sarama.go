package app

import (
	"cmp"
	"context"
	"time"

	"github.com/IBM/sarama"

	"kplan/internal/kafkatest"
)

var saramaStrategies = map[Assignor]func() sarama.BalanceStrategy{
	Range:       sarama.NewBalanceStrategyRange,
	RoundRobin:  sarama.NewBalanceStrategyRoundRobin,
	Sticky:      sarama.NewBalanceStrategySticky,
	Cooperative: sarama.NewBalanceStrategyCooperativeSticky,
}

func startSarama(c Config) (Member, error) {
	config := sarama.NewConfig()
	config.Version = sarama.V3_6_0_0
	config.ClientID, config.RackID = clientID, c.Rack
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Enable = c.Commit == kafkatest.AutoCommit
	if c.Sips {
		config.Consumer.Fetch.Default = sipBytes
	}
	settings := &config.Consumer.Group
	settings.Rebalance.GroupStrategies = []sarama.BalanceStrategy{saramaStrategies[c.Assignor]()}
	settings.InstanceId = c.Instance
	settings.Heartbeat.Interval = cmp.Or(c.Heartbeat, settings.Heartbeat.Interval)
	settings.Session.Timeout = cmp.Or(c.Session, settings.Session.Timeout)

	group, err := sarama.NewConsumerGroup([]string{c.Bootstrap}, c.Group, config)
	if err != nil {
		return nil, err
	}
	poll := func(ctx context.Context) {
		if err := group.Consume(ctx, c.Topics, saramaHandler{c}); err != nil && ctx.Err() == nil {
			c.report(err)
			time.Sleep(250 * time.Millisecond)
		}
	}
	return startLoop(poll, func() { c.report(group.Close()) }), nil
}

type saramaHandler struct{ Config }

func (saramaHandler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaHandler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

// ConsumeClaim treats the messages that are waiting as one batch.
func (h saramaHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for inBatch := 0; ; {
		select {
		case <-session.Context().Done():
			return nil
		case message, open := <-claim.Messages():
			if !open {
				return nil
			}
			h.received(message.Topic, message.Partition, message.Offset)
			session.MarkMessage(message, "")
		}
		if inBatch++; inBatch < h.batchSize() && len(claim.Messages()) > 0 {
			continue
		}
		inBatch = 0
		time.Sleep(h.Work)
		if h.Commit != kafkatest.AutoCommit {
			session.Commit()
		}
	}
}
