package kafka

import (
	"context"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kplan/internal/acl"
	"kplan/internal/sets"
	"kplan/internal/snapshot"
)

// ErrNoGroupConfigs says that the brokers predate group configs.
var ErrNoGroupConfigs = errors.New("group configs need Kafka 4.0 or later, and this broker is older; remove `config` from the group")

// SupportsGroupConfigs returns ErrNoGroupConfigs for a broker before 4.0. Such a broker would fail
// the whole request with an error that says nothing. No version marks the feature, so this goes by
// DescribeGroups v6, which came with the same release.
func (c *Client) SupportsGroupConfigs(ctx context.Context) error {
	req := kmsg.NewPtrApiVersionsRequest()
	req.ClientSoftwareName, req.ClientSoftwareVersion = "kplan", "1"
	resp, err := req.RequestWith(ctx, c.Any())
	if err != nil {
		return err
	}
	if version, _ := kversion.FromApiVersionsResponse(resp).LookupMaxKeyVersion(kmsg.DescribeGroups.Int16()); version < 6 {
		return ErrNoGroupConfigs
	}
	return nil
}

// configsPerRequest keeps a request within the 10,000 records that the controller writes at once.
const configsPerRequest = 400

// AlterGroupConfigs makes the changes, or only has the broker check them. It returns an entry for
// every group: the broker's objection, or nil. kadm has no call for groups' configs.
func (c *Client) AlterGroupConfigs(ctx context.Context, changes map[string][]snapshot.ConfigChange, validateOnly bool) map[string]error {
	objections := make(map[string]error, len(changes))
	for groups := range slices.Chunk(sets.SortedKeys(changes), configsPerRequest) {
		req := kmsg.NewPtrIncrementalAlterConfigsRequest()
		req.ValidateOnly = validateOnly
		for _, group := range groups {
			resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group}
			for _, change := range changes[group] {
				config := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: change.Name, Op: kmsg.IncrementalAlterConfigOpSet, Value: change.After}
				if change.After == nil {
					config.Op = kmsg.IncrementalAlterConfigOpDelete
				}
				resource.Configs = append(resource.Configs, config)
			}
			req.Resources = append(req.Resources, resource)
		}
		resp, err := req.RequestWith(ctx, c.Any())
		if err == nil && len(resp.Resources) != len(groups) {
			err = errors.New("the broker's reply left out some groups")
		}
		if err != nil {
			for _, group := range groups {
				objections[group] = err
			}
			continue
		}
		for _, r := range resp.Resources {
			objections[r.ResourceName] = Need{Group: r.ResourceName, OnGroup: acl.AlterConfigs}.Code(r.ErrorCode, r.ErrorMessage)
		}
	}
	return objections
}
