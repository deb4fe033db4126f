package kafka_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/kafka"
	"kplan/internal/kafka/endpoint"
	"kplan/internal/kafkatest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Kafka cuts a reply off at the size that was asked for, even within a batch. kfake does not.
func TestAScanReadsOnFromACutBatch(t *testing.T) {
	address := kafkatest.Real(t, kafkatest.Options{}).Addr()
	producer := must(kgo.NewClient(kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.UnknownTopicRetries(100)))
	defer producer.Close()
	const partitions, records = 3, 12
	must(kadm.NewClient(producer).CreateTopic(t.Context(), partitions, 1, nil, "t"))
	for i := range int32(partitions * records) {
		value := fmt.Appendf(make([]byte, 300_000), "record %d.", i/partitions)
		must(0, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "t", Partition: i % partitions, Value: value}).FirstErr())
	}
	client := must(kafka.Open(must(endpoint.New(desired.Cluster{BootstrapServers: []string{address}}, endpoint.Options{})), ""))
	defer client.Close()

	wanted := func(data []byte) bool { return bytes.Contains(data, []byte("record 10.")) }
	for name, o := range map[string]kafka.ScanOptions{
		"a few at a time": {Few: true},
		"through a sieve": {Sieve: func(_ addrs.Partition, batch []byte, _ int64) bool { return wanted(batch) }},
	} {
		cursors, found := map[addrs.Partition]*kafka.Cursor{}, map[addrs.Partition][]int64{}
		for n := range int32(partitions) {
			cursors[addrs.Partition{Topic: "t", Number: n}] = &kafka.Cursor{}
		}
		client.Scan(t.Context(), cursors, o, func(p addrs.Partition, r *kgo.Record) bool {
			if wanted(r.Value) {
				found[p] = append(found[p], r.Offset)
			}
			return true
		})
		for p, cursor := range cursors {
			if cursor.Err != nil || cursor.Next != records || !slices.Equal(found[p], []int64{10}) {
				t.Errorf("%s: %s was read up to %d (%v), and matched at %v", name, p, cursor.Next, cursor.Err, found[p])
			}
		}
	}
}
