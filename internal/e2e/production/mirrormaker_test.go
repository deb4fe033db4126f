package production

import (
	"fmt"
	"strings"
	"testing"

	"kplan/internal/kafkatest"
)

// mirrorMakerVersion works with brokers of any release that the tests use.
const mirrorMakerVersion = "4.4.0"

// MirrorMaker's own offset translation is off, so that only kplan writes the group on the new cluster.
const mirrorMakerSettings = `clusters = old, new
old.bootstrap.servers = %s
new.bootstrap.servers = %s
old->new.enabled = true
old->new.topics = payments
old.consumer.isolation.level = read_committed
emit.heartbeats.enabled = false
emit.checkpoints.enabled = false
sync.topic.acls.enabled = false
replication.factor = 1
offset-syncs.topic.replication.factor = 1
config.storage.replication.factor = 1
offset.storage.replication.factor = 1
status.storage.replication.factor = 1
offset.storage.partitions = 1
status.storage.partitions = 1
`

// mirroredGroup is the file of docs/clusters.md, for a mirror that renames topics.
const mirroredGroup = `cluster "old" { bootstrap_servers = [%q] }
cluster "new" { bootstrap_servers = [%q] }

group "billing" {
  cluster      = "new"
  when_running = "wait"

  subscription "old.payments" {}

  reset "leave-old" {
    topic        = "old.payments"
    source_topic = "payments"
    to           = same_as("billing", "old")
    create       = true
  }
}
`

// TestMirrorMaker follows docs/clusters.md with the real MirrorMaker 2.
func TestMirrorMaker(t *testing.T) {
	needsLong(t)
	classpath := jars(t, "connect-mirror", mirrorMakerVersion)
	start := func() *cluster {
		return connect(t, kafkatest.Real(t, kafkatest.Options{Properties: quickGroups}).Addr())
	}
	from, to := start(), start()
	awaitCopy := func(records int64) {
		within(t, javaPatience, func() error {
			ends, err := to.admin.ListEndOffsets(t.Context(), "old.payments")
			if copied := ends["old.payments"][0].Offset + ends["old.payments"][1].Offset; err == nil && copied != records {
				return fmt.Errorf("%d records of %d are copied", copied, records)
			}
			return err
		})
	}

	// A deleted record and the transactions' markers give the copy other offsets.
	from.createTopic(t, "payments", 2)
	from.produce(t, "payments", [][]int{{1, 2, 3}, {4}}, true)
	from.settle(t, "payments", 2)
	from.commit(t, "billing", "payments", 2, 0)
	f := newFolder(t)
	startJava(t, classpath, "org.apache.kafka.connect.mirror.MirrorMaker", f.write("mm2.properties", fmt.Sprintf(mirrorMakerSettings, from.address, to.address)))
	awaitCopy(3)
	app := from.startApp(t, "billing", "payments")
	app.await(t, values(2, 3, 4)...)

	f.write("main.hcl", fmt.Sprintf(mirroredGroup, from.address, to.address))
	f.run("init").succeeds()
	applying := f.start(apply...)
	eventually(t, func() error {
		if progress := applying.stderr.String(); !strings.Contains(progress, "waiting for it to stop") {
			return fmt.Errorf("apply is not waiting: %s", progress)
		}
		return nil
	})
	from.produce(t, "payments", [][]int{{10, 12}, {11}}, true)
	app.await(t, values(10, 11, 12)...)
	awaitCopy(6)
	app.stop()
	t.Log(applying.wait().succeeds().output)
	from.produce(t, "payments", [][]int{{20, 22}, {21}}, true)
	awaitCopy(9)

	// Each partition was caught up, so its last record comes again, and then all that is new.
	to.wantOnly(t, "billing", "old.payments", 2, []int{11, 12, 20, 21, 22})
	f.run("plan").succeeds("No changes.")
}
