package snapshot

import (
	"errors"
	"flag"
	"maps"
	"testing"

	"pgregory.net/rapid"

	"kplan/internal/addrs"
)

func TestCommitsBehaveAsAMapOfPartitions(t *testing.T) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		commits, want := Commits{}, map[addrs.Partition]Commit{}
		number, offset := rapid.Int32Range(0, 6), rapid.Int64Range(addrs.None, 1)
		remember := func(p addrs.Partition) Commit {
			c := Commit{Offset: offset.Draw(t, "offset")}
			if want[p] = c; c.Offset == addrs.None {
				delete(want, p)
			}
			return c
		}
		reply := rapid.SliceOfDistinct(number, rapid.ID).Draw(t, "reply")
		for _, part := range [][]int32{reply[:len(reply)/2], reply[len(reply)/2:]} {
			commits.AddTopic("t", len(part), func(i int) (int32, Commit) { return part[i], remember(addrs.Partition{Topic: "t", Number: part[i]}) })
		}
		for range rapid.IntRange(0, 20).Draw(t, "changes") {
			p := addrs.Partition{Topic: rapid.SampledFrom([]string{"t", "u"}).Draw(t, "topic"), Number: number.Draw(t, "number")}
			c := remember(p)
			if commits.Set(p, c); commits.At(p) != c {
				t.Fatalf("%s is at %v, not %v", p, commits.At(p), c)
			}
		}
		var partitions addrs.PartitionSet
		for p := range want {
			partitions.Add(p)
		}
		if got := maps.Collect(commits.All); !maps.Equal(got, want) || commits.Partitions().String() != partitions.String() {
			t.Fatalf("got %v, want %v", commits, want)
		}
	})
}
