package main

import (
	"fmt"
	"time"

	"kplan/internal/kafkatest"
	"kplan/internal/tools/conformance/app"
)

// A kind is a client with an assignor.
type kind struct {
	client   app.Client
	assignor app.Assignor
}

func (k kind) String() string { return string(k.client) + "-" + string(k.assignor) }

var (
	javaRange         = kind{app.Java, app.Range}
	javaRoundRobin    = kind{app.Java, app.RoundRobin}
	javaSticky        = kind{app.Java, app.Sticky}
	javaCooperative   = kind{app.Java, app.Cooperative}
	java848           = kind{app.Java, app.Default848}
	javaUniform       = kind{app.Java, app.Uniform848}
	rdRange           = kind{app.Librdkafka, app.Range}
	rdRoundRobin      = kind{app.Librdkafka, app.RoundRobin}
	rdCooperative     = kind{app.Librdkafka, app.Cooperative}
	rd848             = kind{app.Librdkafka, app.Default848}
	franzRange        = kind{app.Franz, app.Range}
	franzCooperative  = kind{app.Franz, app.Cooperative}
	franzUniform      = kind{app.Franz, app.Uniform848}
	saramaRange       = kind{app.Sarama, app.Range}
	saramaCooperative = kind{app.Sarama, app.Cooperative}

	everyKind = []kind{
		javaRange, javaRoundRobin, javaSticky, javaCooperative, java848, javaUniform, {app.Java, app.Range848},
		rdRange, rdRoundRobin, rdCooperative, rd848, {app.Librdkafka, app.Range848},
		franzRange, {app.Franz, app.RoundRobin}, {app.Franz, app.Sticky}, franzCooperative, franzUniform, {app.Franz, app.Range848},
		saramaRange, {app.Sarama, app.RoundRobin}, {app.Sarama, app.Sticky}, saramaCooperative,
	}
	// threeWays has one kind for each way in which kplan comes by the partitions.
	threeWays = []kind{javaRange, javaCooperative, java848}
)

// A scenario is a row of the matrix: a situation, and the kinds of group that are moved in it.
// Unless it says otherwise, two dynamic members read orders and refunds, keep up and commit
// automatically, and orders is rewound: all of it and a random part by turns.
type scenario struct {
	name   string
	kinds  []kind
	rounds int
	config app.Config
	reads  []topic
	moves  []topic
	way    direction
	// vary, if set, makes each member differ from the common settings.
	vary    func(member int, config *app.Config)
	members int
	// unread says that no member subscribes to the moved topic until after the move.
	unread bool
}

// sipping is an application that stays far behind in the backlog.
var sipping = app.Config{Sips: true, Work: 200 * time.Millisecond}

func static(member int, config *app.Config) { config.Instance = fmt.Sprint("application-", member) }

func racked(member int, config *app.Config) { config.Rack = fmt.Sprint("rack", member) }

// unequal leaves the moved topic to some members, and gives one a topic of its own.
func unequal(member int, config *app.Config) {
	config.Topics = [][]string{{orders.name, refunds.name}, {orders.name}, {refunds.name, audit.name}}[member]
}

var oneBroker = []scenario{
	{name: "defaults", kinds: everyKind, rounds: 8},
	{name: "static", rounds: 5, vary: static,
		kinds: []kind{javaRange, javaRoundRobin, javaCooperative, java848, rdRange, rdCooperative, franzRange, saramaRange}},
	{name: "sync-commit", rounds: 5, config: app.Config{Commit: kafkatest.SyncCommit},
		kinds: []kind{javaRange, javaCooperative, java848, rdCooperative, franzCooperative, saramaRange}},
	{name: "async-commit", rounds: 5, config: app.Config{Commit: kafkatest.AsyncCommit},
		kinds: []kind{javaRange, javaCooperative, java848, franzRange}},
	{name: "slow", rounds: 4, config: app.Config{Work: 1500 * time.Millisecond},
		kinds: []kind{javaRange, javaCooperative, java848, rdRange, franzCooperative, saramaRange}},
	{name: "skip", rounds: 5, config: sipping, reads: []topic{backlog}, moves: []topic{backlog}, way: skip,
		kinds: []kind{javaRange, javaCooperative, java848, rdRange, rdCooperative, rd848, franzCooperative, saramaRange}},
	{name: "one-partition", rounds: 4, reads: []topic{single}, moves: []topic{single},
		kinds: []kind{javaRange, javaCooperative, javaUniform, rdCooperative, franzCooperative, saramaCooperative}},
	{name: "several-topics", rounds: 4, reads: []topic{orders, refunds, audit}, moves: []topic{audit, orders, refunds},
		kinds: []kind{javaRange, javaRoundRobin, javaCooperative, java848, rdRoundRobin, {app.Franz, app.RoundRobin}, {app.Sarama, app.RoundRobin}}},
	{name: "pattern", rounds: 4, config: app.Config{Pattern: `shop\..*`},
		kinds: []kind{javaRange, javaCooperative, java848, rdRange, rd848, franzCooperative}},
	{name: "unequal", rounds: 4, reads: []topic{orders, refunds, audit}, members: 3, vary: unequal,
		kinds: []kind{javaRange, javaRoundRobin, javaCooperative, java848, rdCooperative, franzCooperative, saramaCooperative}},
	{name: "unread-topic", rounds: 3, moves: []topic{audit}, unread: true,
		kinds: []kind{javaRange, javaCooperative, java848, rdRange, franzCooperative, saramaRange}},
}

// thousandPartitions runs apart from the rest, because it is heavy enough to distort their gaps.
var thousandPartitions = []scenario{
	{name: "1000-partitions", rounds: 2, reads: []topic{wide}, moves: []topic{wide},
		kinds: []kind{javaRange, javaCooperative, java848, rdRange, franzCooperative}},
}

var threeBrokers = []scenario{
	{name: "three-brokers", rounds: 4,
		kinds: []kind{javaRange, javaCooperative, java848, rdCooperative, franzUniform, saramaRange}},
	{name: "racks", rounds: 4, reads: []topic{local, refunds}, moves: []topic{local}, members: 3, vary: racked,
		kinds: []kind{javaRange, javaCooperative, java848, rdRange, rdCooperative, franzRange, franzCooperative}},
}
