// Package state is the ledger: which one-off moves have run, what every run changed, and who holds
// which group's lock. Open a Ledger over a Log, read Facts from it, and Begin a Run to write.
//
// The format is a promise to users, and docs/ledger.md describes it. A Log only stores records; the
// meaning of the records and the locking protocol are the same for a topic and for a file.
package state

import (
	"context"
	"errors"
	"hash/fnv"
)

// Shard is one of a ledger's sequences of records: a partition, in a topic.
type Shard int32

// The shards. A plan reads the header and its own groups' facts, and never the other two.
const (
	factShards  Shard = 16
	headerShard Shard = 16
	runShard    Shard = 17
	detailShard Shard = 18
	shardCount  Shard = 19
)

// shardOf returns the shard that holds a group's facts and claims.
func shardOf(group string) Shard {
	hash := fnv.New32a()
	hash.Write([]byte(group))
	return Shard(hash.Sum32() % uint32(factShards))
}

// Record is one entry of a Log. Only the last record with a key counts; a nil Value deletes it.
type Record struct {
	Shard Shard
	// Offset grows within a shard. Append ignores it.
	Offset int64
	Key    string
	Value  []byte
}

// Offsets holds a position for each of some shards.
type Offsets map[Shard]int64

// ErrAbsent says that the ledger has not been created.
var ErrAbsent = errors.New("the ledger does not exist")

// Log stores a ledger's records. It is safe for concurrent use.
type Log interface {
	// Place names the log for messages and saved plans, the same way on every machine.
	Place() string
	// Prepare announces that the shards will soon be written. It changes nothing.
	Prepare(ctx context.Context, shards []Shard)
	// Create makes the log exist. It is safe to repeat, also concurrently.
	Create(ctx context.Context) error
	// Append returns when the records are durable, with an offset at or before the first in each
	// shard. Records of one shard keep their order. After an error, any of them may have been stored.
	Append(ctx context.Context, records []Record) (Offsets, error)
	// Read visits each shard's records from the given offset to the end, or until visit returns
	// false, and returns where to go on from. A record that a later one replaces may be left out.
	Read(ctx context.Context, from Offsets, visit func(Record) bool) (Offsets, error)
}
