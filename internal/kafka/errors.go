package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/acl"
	"kplan/internal/kafka/endpoint"
)

// Need is the ACLs that a request needs, so that a denial can name the one that is missing.
type Need struct {
	Group, Topic     string
	OnGroup, OnTopic acl.Operation
}

// Code turns an error code, with the broker's message if it sent one, into an error or nil.
func (n Need) Code(code int16, message ...*string) error {
	err := n.Explain(kerr.ErrorForCode(code))
	if err != nil && !acl.IsDenied(err) && len(message) > 0 && message[0] != nil && *message[0] != "" {
		return &brokerError{err, *message[0]}
	}
	return err
}

// Explain turns a denial into a acl.Denied, and returns any other error as it is.
func (n Need) Explain(err error) error {
	if auth, ok := errors.AsType[*kadm.AuthError](err); ok {
		err = auth.Err
	}
	switch {
	case errors.Is(err, kerr.GroupAuthorizationFailed):
		return acl.GroupDenied(n.OnGroup, n.Group)
	case errors.Is(err, kerr.TopicAuthorizationFailed) && n.Topic != "":
		return acl.TopicDenied(n.OnTopic, n.Topic)
	case errors.Is(err, kerr.TopicAuthorizationFailed):
		return fmt.Errorf("access denied: the account lacks Describe on a topic that the group %q reads", n.Group)
	}
	return err
}

// brokerError is an error code with the broker's own words, which say more than the code's.
type brokerError struct {
	code    error
	message string
}

func (e *brokerError) Error() string { return e.message }
func (e *brokerError) Unwrap() error { return e.code }

// Is reports whether err is any of the given errors.
func Is(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}

// IsUnsupported reports whether err says that the broker lacks a request or has it switched off.
func IsUnsupported(err error) bool {
	_, tooOld := errors.AsType[*Unsupported](err)
	return tooOld || errors.Is(err, kerr.UnsupportedVersion)
}

// IsUnreachable reports whether err says that a request got no answer.
func IsUnreachable(err error) bool {
	_, ok := errors.AsType[*Unreachable](err)
	return ok
}

// CoordinatorMoved reports whether the group's coordinator must be looked up again.
func CoordinatorMoved(err error) bool {
	return IsUnreachable(err) || Is(err, kerr.NotCoordinator, kerr.CoordinatorNotAvailable, kerr.CoordinatorLoadInProgress)
}

// Unsupported says that a broker is too old for a request.
type Unsupported struct {
	Address string
	Request kmsg.Key
}

func (u *Unsupported) Error() string {
	release := "2.4"
	switch u.Request {
	case kmsg.ConsumerGroupDescribe, kmsg.ConsumerGroupHeartbeat:
		release = "4.0"
	case kmsg.ShareGroupDescribe, kmsg.DescribeShareGroupOffsets, kmsg.AlterShareGroupOffsets, kmsg.StreamsGroupDescribe:
		release = "4.2"
	default:
	}
	return fmt.Sprintf("the broker at %s is too old for the request %s, which needs Kafka %s or later", u.Address, u.Request.Name(), release)
}

// Unreachable says that a request got no answer. It may still have been carried out.
type Unreachable struct {
	Address string
	Err     error
}

func (u *Unreachable) Error() string {
	if fault, ok := errors.AsType[*endpoint.Fault](u.Err); ok {
		return fault.Error()
	}
	return fmt.Sprintf("no answer from the broker at %s: %v", u.Address, u.Err)
}

func (u *Unreachable) Unwrap() error { return u.Err }

// explain turns the error of a request into Unsupported or Unreachable, where it is one of those.
// The address may be empty.
func (c *Client) explain(ctx context.Context, address string, req kmsg.Request, err error) error {
	if err == nil {
		return nil
	}
	address = cmp.Or(address, c.endpoint.Blamed())
	err = c.endpoint.Diagnose(address, err)
	_, faulty := errors.AsType[*endpoint.Fault](err)
	// franz-go exports neither of the two errors that are known here by their words.
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case strings.HasPrefix(err.Error(), "broker is too old"):
		return &Unsupported{Address: address, Request: kmsg.Key(req.Key())}
	case faulty, kgo.IsRetryableBrokerErr(err), err.Error() == "unknown broker":
		return &Unreachable{Address: address, Err: err}
	}
	return err
}
