package member

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/kafka"
	"kplan/internal/snapshot"
	"kplan/internal/work"
)

// Visit joins an empty classic group and leaves again at once, without waiting for a rebalance.
// The coordinator counts the retention of such a group's commits from when it last became empty,
// and a commit does not restart that clock; a visit does. The join blocks the lane meanwhile.
func Visit(ctx context.Context, client *kafka.Client, group, name string, lane kafka.Lane) (err error) {
	ctx, cancel := uninterrupted(ctx)
	defer cancel()
	coordinator, err := client.Coordinator(ctx, group, kafka.Broker{})
	if err != nil {
		return err
	}
	config := Config{Group: group, Name: name, Static: true, Offers: Offers(kmsg.JoinGroupRequestProtocol{}, nil, nil)}
	for _, session := range sessionTimeouts {
		if err = visit(ctx, client, coordinator, config, session, lane); !errors.Is(err, kerr.InvalidSessionTimeout) {
			break
		}
	}
	return err
}

func visit(ctx context.Context, client *kafka.Client, coordinator kafka.Broker, config Config, session time.Duration, lane kafka.Lane) error {
	answered := make(chan error, 1)
	go func() {
		resp, err := config.joinRequest("", session).RequestWith(ctx, client.Line(coordinator.Address, lane))
		if err == nil {
			err = kafka.Need{Group: config.Group, OnGroup: acl.Read}.Code(resp.ErrorCode)
		}
		answered <- err
	}()
	// The leave finds nobody until the join has arrived.
	self := []snapshot.Member{{InstanceID: config.Name}}
	for range work.Tries(ctx, requestTimeout) {
		over := len(answered) > 0
		codes, err := leaveGroup(ctx, client.Line(coordinator.Address, kafka.MainLane), config.Group, self)
		switch {
		case err == nil && !slices.ContainsFunc(codes, func(code int16) bool { return code != 0 }):
			// The coordinator now answers the join, which frees the lane.
			select {
			case <-answered: //nolint:errcheck // The answer is only that the member has left.
			case <-time.After(time.Second):
			}
			return nil
		case over:
			return errors.Join(<-answered, err)
		}
	}
	return kerr.RequestTimedOut
}
