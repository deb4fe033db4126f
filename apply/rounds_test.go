package apply

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/target"
	"kplan/plan"
)

// Each case skips from 10 to 50. Late commits land when kplan has left, and before it joins again.
func TestASkipThatIsOverwritten(t *testing.T) {
	for name, c := range map[string]struct{ first, second, before, final int64 }{
		"by an old batch":                       {15, 15, 15, 50},
		"by an old batch, and then by progress": {15, 60, 10, 60},
		"by an old batch that spans the target": {60, 60, 60, 50},
	} {
		t.Run(name, func(t *testing.T) {
			b, _ := newBench(t, true)
			client := get(kgo.NewClient(kgo.SeedBrokers(b.fake.ListenAddrs()...)))
			defer client.Close()
			records := make([]*kgo.Record, 100)
			for i := range records {
				records[i] = &kgo.Record{Topic: "t", Timestamp: time.Now().Add(-time.Hour)}
			}
			get(0, client.ProduceSync(t.Context(), records...).FirstErr())
			admin := kadm.NewClient(client)
			commit := func(at int64) {
				get(0, admin.CommitAllOffsets(t.Context(), "g", kadm.Offsets{"t": {0: {Topic: "t", At: at, LeaderEpoch: -1}}}))
			}
			commit(10)

			retaken := false
			o := Options{Timeout: 10 * time.Second, Info: plan.RunInfo{ID: "run"}, Progress: func(_, text string) {
				switch {
				case retaken:
				case strings.Contains(text, "committed; waiting"):
					commit(c.first)
				case strings.Contains(text, "did not last"):
					retaken = true
					commit(c.second)
				}
			}}
			report := get(Run(t.Context(), b.plan(t, target.Target{Kind: target.AtOffset, Offset: 50}, true), b, o))
			final := get(admin.FetchOffsets(t.Context(), "g"))["t"][0].At
			change := report.Groups[0].SortedChanges()[0]
			if report.Outcome() != plan.Done || !retaken || final != c.final || change.Before != c.before || change.After != 50 {
				t.Errorf("the outcome is %s, retaken is %t, the commit is %d, and the change is %+v", report.Outcome(), retaken, final, change)
			}
		})
	}
}
