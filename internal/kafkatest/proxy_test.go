package kafkatest_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/kafkatest"
)

// intercepted returns a client of a fake cluster behind a proxy, and one that goes round it.
func intercepted(t *testing.T) (proxy *kafkatest.Proxy, behind, direct *kadm.Client) {
	t.Helper()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(3), kfake.SeedTopics(6, "orders"))
	must(t, err)
	t.Cleanup(cluster.Close)
	proxy = new(kafkatest.Proxy)
	t.Cleanup(proxy.Close)
	addr, err := proxy.Intercept(cluster.ListenAddrs()[0])
	must(t, err)
	return proxy, kadm.NewClient(connect(t, addr, kgo.RequestRetries(0))), kadm.NewClient(connect(t, cluster.ListenAddrs()[0]))
}

func TestProxyKeepsAClientBehindIt(t *testing.T) {
	proxy, behind, _ := intercepted(t)
	_, err := behind.ListGroups(t.Context())
	must(t, err)
	if n := proxy.Traffic().Requests[kmsg.ListGroups]; n != 3 {
		t.Errorf("saw %d ListGroups requests, want one for each of 3 brokers", n)
	}
	proxy.ResetTraffic()
	if n := proxy.Traffic().Total(); n != 0 {
		t.Errorf("%d requests after a reset", n)
	}
}

func TestProxyDelays(t *testing.T) {
	proxy, behind, _ := intercepted(t)
	proxy.SetDelay(40 * time.Millisecond)
	start := time.Now()
	_, err := behind.BrokerMetadata(t.Context())
	must(t, err)
	if took := time.Since(start); took < 120*time.Millisecond {
		t.Errorf("connecting, ApiVersions and Metadata took %v, less than three round trips", took)
	}
}

func TestProxyLosesAResponseAfterTheWrite(t *testing.T) {
	proxy, behind, direct := intercepted(t)
	var group atomic.Pointer[string]
	proxy.SetHooks(kafkatest.Hooks{Response: func(r *kafkatest.Request) kafkatest.Verdict {
		if r.Key != kmsg.OffsetCommit {
			return kafkatest.Pass
		}
		if body, err := r.Decode(); err == nil {
			group.Store(&body.(*kmsg.OffsetCommitRequest).Group)
		}
		return kafkatest.Cut
	}})
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 7, -1)
	if err := behind.CommitAllOffsets(t.Context(), "billing", offsets); err == nil {
		t.Error("the commit was answered")
	}
	if got := group.Load(); got == nil || *got != "billing" {
		t.Error("the hook could not read the request")
	}
	commits, err := direct.FetchOffsets(t.Context(), "billing")
	must(t, err)
	if commit, _ := commits.Lookup("orders", 0); commit.At != 7 {
		t.Errorf("the commit is at %d, want 7", commit.At)
	}
}
