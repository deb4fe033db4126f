package production

import (
	"fmt"
	"testing"

	"kplan/internal/kafkatest"
	"kplan/internal/kafkatest/secure"
)

// pair is a folder with the clusters "old", which is open, and "new", which needs a login. Each has a
// group and a topic of the same names, and a ledger of its own.
type pair struct {
	*tenant
	old *cluster
}

func (l *lab) newPair(t *testing.T) pair {
	p := pair{l.secured.newBareTenant(t), l.open}
	p.old.createTopic(t, p.topic, 1)
	p.old.produce(t, p.topic, [][]int{{1, 2, 3, 4, 5, 6}}, false)
	p.old.commit(t, p.group, p.topic, 6)
	p.pointOldAt(p.old.address)
	p.write("groups.hcl", expand(`
group "both" {
  for_each = { old = 2, new = 3 }
  name     = GROUP
  cluster  = each.key
  subscription TOPIC {}
  reset "rewind" { to = each.value }
}`, "GROUP", p.group, "TOPIC", p.topic))
	return p
}

func (p pair) pointOldAt(address string) {
	p.write("cluster.hcl", expand(`
cluster "old" { bootstrap_servers = ADDRESS }
cluster "new" { properties_file = LOGIN }
state "old" { file = "old.ledger" }
state "new" { topic = LEDGER }
`, "ADDRESS", address, "LOGIN", p.properties(p.t, secure.Admin), "LEDGER", p.ledger))
}

func (p pair) wantCommits(onOld, onNew int64) {
	p.t.Helper()
	p.old.wantCommit(p.t, p.group, p.topic, onOld)
	p.wantCommit(p.t, p.group, p.topic, onNew)
}

func (l *lab) testSeveralClusters(t *testing.T) {
	p := l.newPair(t)
	onOld, onNew := "old:"+p.group, "new:"+p.group
	p.run("init", "-cluster", "new").succeeds(onNew + "/rewind").without("old")
	p.run(apply...).exits(1, "The ledger has not been set up", onOld+"/rewind")
	p.run("init").succeeds("old.ledger")
	p.run("plan", "-cluster", "old").succeeds(onOld).without("new:")
	p.run("plan", "-target", onNew).succeeds(onNew).without("old:")
	p.run("plan", "-cluster", "older").exits(1, "matches no cluster block")

	p.run("plan", "-out", "change.kplan").succeeds(onOld, onNew)
	p.run("apply", "change.kplan", "-cluster", "old", "-command-config", p.properties(t, secure.Admin), "-bootstrap-server", p.address).exits(1, "Wrong cluster")
	p.wantCommits(6, 8)
	run := p.run("apply", "change.kplan").succeeds().run()
	p.wantCommits(2, 3)
	p.run("plan").succeeds("No changes.")

	p.run("history", run).succeeds(onOld, onNew)
	p.run("history", run, "-cluster", "old").succeeds(onOld).without("new:")
	p.run("history", "-group", onNew).succeeds(run)
	p.run("undo", run, "-auto-approve").succeeds()
	p.wantCommits(6, 8)

	// Commands without files take a cluster from -cluster or from the address, and never guess.
	p.run("status", p.group).exits(1, "-cluster")
	p.run("status", onOld, onNew).exits(1, "one cluster at a time")
	p.run("export", "-group", onOld, "-cluster", "new").exits(1, "one cluster at a time")
	p.run("export", "-group", onOld).succeeds(p.topic + ",0,6")
	p.run("export", "-group", p.group, "-cluster", "new").succeeds(p.topic + ",0,8")
	p.run("peek", "-group", onNew).succeeds("order 8")
	run = p.run("reset", "-group", onOld, "-to", "1", "-auto-approve").succeeds().run()
	p.wantCommits(1, 8)
	p.run("history", "-cluster", "new").succeeds().without(run)

	p.run("import", onOld, "-out-dir", "imported").succeeds()
	p.run("import", p.group, "-cluster", "new", "-out-dir", "imported").succeeds()
	imported := &folder{t: t, dir: p.dir + "/imported"}
	imported.run("plan").succeeds("No changes.")
	imported.run("history").succeeds(run)
	imported.run("history", "-cluster", "new").succeeds("undo")
}

// testRetiredCluster switches a cluster off while its block is still in the folder.
func (l *lab) testRetiredCluster(t *testing.T) {
	p := l.newPair(t)
	p.run("init").succeeds()
	both := p.run(apply...).succeeds().run()
	one := p.run("reset", "-group", "new:"+p.group, "-to", "1", "-auto-approve").succeeds().run()

	port, err := kafkatest.FreePort()
	must(t, err)
	p.pointOldAt(fmt.Sprintf("127.0.0.1:%d", port))
	p.run("plan").exits(1, `cluster "old"`, "connection refused")
	p.run("plan", "-cluster", "new").succeeds("No changes.")
	p.run("history").exits(1, one, `cluster "old"`)
	p.run("undo", one, "-auto-approve").succeeds()
	p.run("undo", both, "-auto-approve").exits(1, `cluster "old"`)
	p.wantCommits(2, 3)
	p.run("undo", both, "-auto-approve", "-cluster", "new").succeeds()
	p.wantCommits(2, 8)
}
