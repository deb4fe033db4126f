package production

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kplan/internal/kafkatest/secure"
	"kplan/plan"
)

// job is a row of the table in docs/acls.md.
type job struct {
	args  []string
	needs []acl
	// says is in the output of a success, and done checks its effect.
	says string
	done func()
}

var apply = []string{"apply", "-auto-approve"}

func (n *tenant) moveJob(done func()) job {
	n.declare(rewind)
	return job{args: apply, needs: append(n.toWriteLedger(), onGroup(plan.OpRead, n.group), onTopic(plan.OpRead, n.topic)), done: done}
}

func (n *tenant) toDescribe() []acl {
	return []acl{onGroup(plan.OpDescribe, n.group), onTopic(plan.OpDescribe, n.topic)}
}

const sessionConfig = `config = { "consumer.session.timeout.ms" = 50000 }`

var jobs = map[string]func(*tenant) job{
	"plan": func(n *tenant) job {
		n.declare(rewind)
		return job{args: []string{"plan"}, needs: append(n.toDescribe(), onTopic(plan.OpRead, n.ledger)), says: "replay 5"}
	},
	"plan of a running KIP-848 group": func(n *tenant) job {
		needsKafka4(n.t)
		n.declare(rewind)
		n.runApp(kgo.ServerSideBalancer())
		return job{args: []string{"plan"}, needs: append(n.toDescribe(), onTopic(plan.OpRead, n.ledger)), says: "replay 7"}
	},
	"status": func(n *tenant) job {
		// Without this the topic is hidden, not refused: see testHiddenCommits.
		n.grant(n.t, secure.Alice, onTopic(plan.OpDescribe, n.topic))
		return job{args: []string{"status", n.group}, needs: []acl{onGroup(plan.OpDescribe, n.group)}, says: n.topic}
	},
	"export": func(n *tenant) job {
		return job{args: []string{"export", "-group", n.group, "-topic", n.topic}, needs: n.toDescribe(), says: n.topic + ",0,8"}
	},
	"peek": func(n *tenant) job {
		return job{args: []string{"peek", "-group", n.group, "-topic", n.topic}, needs: []acl{onGroup(plan.OpDescribe, n.group), onTopic(plan.OpRead, n.topic)}, says: "order 8"}
	},
	"history": func(n *tenant) job {
		run := n.as(secure.Admin, "reset", "-group", n.group, "-to", "1", "-auto-approve").succeeds().run()
		return job{args: []string{"history"}, needs: []acl{onTopic(plan.OpRead, n.ledger)}, says: run}
	},
	"apply to an idle group": func(n *tenant) job {
		return n.moveJob(func() { n.wantCommit(n.t, n.group, n.topic, 3) })
	},
	"apply to a running classic group": func(n *tenant) job { return n.moveJob(n.runApp()) },
	"apply to a running KIP-848 group": func(n *tenant) job {
		needsKafka4(n.t)
		return n.moveJob(n.runApp(kgo.ServerSideBalancer()))
	},
	"prune": func(n *tenant) job {
		kept := n.filledTopic(n.t)
		n.commit(n.t, n.group, kept, 1)
		n.grant(n.t, secure.Alice, onTopic(plan.OpDescribe, kept))
		n.declare(expand("prune = true\nsubscription KEPT {}", "KEPT", kept))
		return job{
			args: apply, needs: append(n.toWriteLedger(), onGroup(plan.OpDelete, n.group), onTopic(plan.OpRead, n.topic)),
			done: func() { n.wantCommit(n.t, n.group, n.topic, -1) },
		}
	},
	"delete": func(n *tenant) job {
		n.declare("delete = true")
		// Without this the commit is hidden, not refused: see testHiddenCommits.
		n.grant(n.t, secure.Alice, onTopic(plan.OpDescribe, n.topic))
		return job{args: apply, needs: append(n.toWriteLedger(), onGroup(plan.OpDelete, n.group)), done: func() { n.wantCommit(n.t, n.group, n.topic, -1) }}
	},
	"config": func(n *tenant) job {
		needsRealKafka(n.t)
		needsKafka4(n.t)
		n.declare(sessionConfig)
		return job{
			args: apply, needs: append(n.toWriteLedger(), onGroup(plan.OpDescribe, n.group), onGroup(plan.OpAlterConfigs, n.group)),
			done: func() { n.as(secure.Admin, "plan").succeeds("No changes.") },
		}
	},
}

// implied returns the weaker ACL that Kafka grants along with one.
func implied(a acl) (weaker acl, ok bool) {
	a.Operation, ok = map[plan.Operation]plan.Operation{
		plan.OpRead: plan.OpDescribe, plan.OpWrite: plan.OpDescribe, plan.OpDelete: plan.OpDescribe, plan.OpAlterConfigs: plan.OpDescribeConfigs,
	}[a.Operation]
	return a, ok
}

// testLeastACLs takes each ACL of a job away in turn, leaving only what it implies, and then runs
// the job with exactly its set.
func (l *lab) testLeastACLs(t *testing.T) {
	for name, prepare := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := l.secured.newTenant(t)
			j := prepare(n)
			observe := func() string {
				return n.as(secure.Admin, "export", "-group", n.group).succeeds().stdout + n.as(secure.Admin, "history").succeeds().stdout +
					n.as(secure.Admin, "plan").succeeds().stdout
			}
			before := observe()
			n.grant(t, secure.Alice, j.needs...)
			for _, missing := range j.needs {
				var left []acl
				if weaker, ok := implied(missing); ok && !slices.Contains(j.needs, weaker) {
					left = append(left, weaker)
				}
				n.revoke(t, missing)
				n.grant(t, secure.Alice, left...)
				n.run(j.args...).denied(missing)
				n.revoke(t, left...)
				n.grant(t, secure.Alice, missing)
			}
			if after := observe(); after != before {
				t.Fatalf("a refused command changed the commits, the history or the plan from\n%s\nto\n%s", before, after)
			}
			n.run(j.args...).succeeds(j.says)
			if j.done != nil {
				j.done()
			}
		})
	}
}

func (l *lab) testLedgerACLs(t *testing.T) {
	n := l.secured.newBareTenant(t)
	n.declare(rewind)
	create, read, write := onTopic(plan.OpCreate, n.ledger), onTopic(plan.OpRead, n.ledger), onTopic(plan.OpWrite, n.ledger)
	n.run("init").denied(read)
	n.grant(t, secure.Alice, read, write)
	n.run("init").denied(create)
	n.grant(t, secure.Alice, create)
	for _, missing := range []acl{write, read} {
		n.revoke(t, missing)
		n.run("init").denied(missing)
		n.grant(t, secure.Alice, missing)
	}
	n.as(secure.Admin, apply...).exits(1, "The ledger has not been set up")
	n.run("init").succeeds()
	n.as(secure.Admin, apply...).succeeds()

	fresh := unique("ledger")
	n.grant(t, secure.Alice, onTopic(plan.OpCreate, fresh), onTopic(plan.OpRead, fresh), onTopic(plan.OpWrite, fresh))
	n.run("init", "-state-topic", fresh).succeeds()

	// A ledger in a file needs no ACL.
	n.revoke(t, create, read, write)
	n.grant(t, secure.Alice, onGroup(plan.OpRead, n.group), onTopic(plan.OpRead, n.topic))
	n.run("reset", "-group", n.group, "-to", "1", "-auto-approve", "-state", "ledger.json").succeeds()
	n.wantCommit(t, n.group, n.topic, 1)
}
