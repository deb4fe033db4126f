package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/addrs"
)

// A Sieve says whether a batch may hold a record that is wanted, given the bytes of its records and
// the offset after it. Keys, values and headers stand in those bytes as they are. It must keep none.
type Sieve func(p addrs.Partition, records []byte, next int64) bool

// pass drops the unwanted batches from the front of a reply, and returns the offset to read on from.
// Whatever is unusual it leaves to franz-go, which needs every marker of an aborted transaction.
func (wanted Sieve) pass(p addrs.Partition, reply *kmsg.FetchResponseTopicPartition, next int64) int64 {
	const magic, codecBits, beforeLength = 2, 0b111, 12
	room := rooms.Get().(*room)
	defer rooms.Put(room)
	for from := next; len(reply.AbortedTransactions) == 0; {
		var batch kmsg.RecordBatch
		if batch.ReadFrom(reply.RecordBatches) != nil || batch.Magic != magic {
			// A reply may end within a batch, which franz-go takes for damage if none comes before it.
			if next > from {
				reply.RecordBatches = nil
			}
			break
		}
		after := max(next, batch.FirstOffset+int64(batch.LastOffsetDelta)+1)
		records, err := room.decompress(batch.Records, kgo.CompressionCodecType(batch.Attributes&codecBits))
		if err != nil || wanted(p, records, after) {
			break
		}
		reply.RecordBatches, next = reply.RecordBatches[beforeLength+batch.Length:], after
	}
	return next
}

// room is a franz-go pool that has one batch after another decompressed into the same memory.
type room struct {
	codecs kgo.Decompressor
	bytes  []byte
}

var rooms = sync.Pool{New: func() any {
	r := new(room)
	r.codecs = kgo.DefaultDecompressor(r)
	return r
}}

func (r *room) GetDecompressBytes([]byte, kgo.CompressionCodecType) []byte { return r.bytes }
func (r *room) PutDecompressBytes([]byte)                                  {}

func (r *room) decompress(records []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	plain, err := r.codecs.Decompress(records, codec)
	if codec != kgo.CodecNone {
		r.bytes = plain
	}
	return plain, err
}
