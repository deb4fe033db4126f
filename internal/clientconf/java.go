package clientconf

import (
	"math"
	"strings"
	"sync"

	"kplan/internal/words"
)

const (
	kafkaPackage         = "org.apache.kafka."
	consumerPackage      = kafkaPackage + "clients.consumer."
	serializationPackage = kafkaPackage + "common.serialization."
)

// java describes the consumer of Apache Kafka 4.4.
var java = sync.OnceValue(func() *library {
	return &library{
		title:    "the Java client",
		settings: javaSettings(),
		defaults: map[string]string{
			"auto.offset.reset":             "latest",
			"heartbeat.interval.ms":         "3000",
			"isolation.level":               "read_uncommitted",
			"partition.assignment.strategy": consumerPackage + "RangeAssignor," + consumerPackage + "CooperativeStickyAssignor",
			"session.timeout.ms":            "45000",
		},
		assignors: map[string]string{
			consumerPackage + "CooperativeStickyAssignor": cooperativeSticky,
			consumerPackage + "RangeAssignor":             "range",
			consumerPackage + "RoundRobinAssignor":        "roundrobin",
			consumerPackage + "StickyAssignor":            "sticky",
		},
		producerOnly: []string{
			"acks", "batch.size", "buffer.memory", "compression.type", "delivery.timeout.ms", "enable.idempotence",
			"key.serializer", "linger.ms", "max.block.ms", "max.in.flight.requests.per.connection", "max.request.size",
			"partitioner.class", "retries", "transaction.timeout.ms", "transactional.id", "value.serializer",
			"buffer.memory.allocation.strategy", "compression.gzip.level", "compression.lz4.level", "compression.zstd.level",
			"metadata.max.idle.ms", "partitioner.adaptive.partitioning.enable", "partitioner.availability.timeout.ms",
			"partitioner.ignore.keys", "partitioner.rack.aware", "transaction.two.phase.commit.enable",
		},
		addOns: []string{
			// The consumer's own in Kafka 3, which Kafka 4 ignores.
			"auto.include.jmx.reporter", "internal.leave.group.on.close",
			// Kafka's own deserializers, config providers and JMX reporter.
			"deserializer.encoding", "key.deserializer.encoding", "value.deserializer.encoding",
			"key.deserializer.", "value.deserializer.", "default.list.", "config.providers.", "metrics.context.", "metrics.jmx.",
			// Schema registries.
			"schema.registry.url", "schema.registry.", "schema.reflection", "basic.auth.credentials.source",
			"basic.auth.user.info", "bearer.auth.", "specific.avro.reader", "specific.avro.key.type", "specific.avro.value.type",
			"specific.protobuf.key.type", "specific.protobuf.value.type", "avro.use.logical.type.converters", "derive.type",
			"json.key.type", "json.value.type", "json.fail.invalid.schema", "auto.register.schemas", "use.latest.version",
			"key.subject.name.strategy", "value.subject.name.strategy", "apicurio.",
			// Frameworks and interceptors.
			"spring.", "confluent.",
		},
		counterparts: map[string]string{
			"fetch.message.max.bytes": "max.partition.fetch.bytes",
			"fetch.wait.max.ms":       "fetch.max.wait.ms",
			"metadata.broker.list":    "bootstrap.servers",
			"sasl.mechanisms":         "sasl.mechanism",
			"sasl.password":           "sasl.jaas.config",
			"sasl.username":           "sasl.jaas.config",
			"ssl.ca.location":         "ssl.truststore.location",
		},
	}
})

// pluginClass takes the classes that Kafka ships in a package, and any class of somebody else's. A
// name without a package is far more often a short form, such as "range", than a class.
func pluginClass(className rule, inPackage string, shipped ...string) rule {
	isShipped := exactly(shipped...)
	return func(value string) string {
		simple, ours := strings.CutPrefix(value, inPackage)
		if ours && isShipped(simple) != "" || !strings.Contains(value, ".") {
			return "a class's full name, such as " + inPackage + words.Either(shipped)
		}
		return className(value)
	}
}

func javaSettings() map[string]rule {
	var (
		boolean     = oneOf("true", "false")
		anyInt      = integer(math.MinInt32, math.MaxInt32)
		anyLong     = integer(math.MinInt64, math.MaxInt64)
		anyDouble   = decimal(-math.MaxFloat64, math.MaxFloat64)
		naturalInt  = integer(0, math.MaxInt32)
		naturalLong = integer(0, math.MaxInt64)
		className   = matching(`[\pL_$][\pL\d_$]*(\.[\pL_$][\pL\d_$]*)*`, "a class's full name")
		instanceID  = matching(`[\w.-]{1,249}`, "1 to 249 letters, digits, dots, dashes and underscores")
		brokerList  = listOf(matching(`\S+:\d{1,5}`, "a host and a port, such as kafka-1:9092"))
		offsetReset = matching(`earliest|latest|none|by_duration:(?i:P\d+D|P(\d+D)?T(\d+H(\d+M)?(\d+(\.\d+)?S)?|\d+M(\d+(\.\d+)?S)?|\d+(\.\d+)?S))`,
			"earliest, latest, none or a duration such as by_duration:PT2H")
		javaAssignor = pluginClass(className, consumerPackage,
			"RangeAssignor", "RoundRobinAssignor", "StickyAssignor", "CooperativeStickyAssignor")
		deserializer = pluginClass(className, serializationPackage,
			"StringDeserializer", "ByteArrayDeserializer", "ByteBufferDeserializer", "BytesDeserializer", "BooleanDeserializer",
			"ShortDeserializer", "IntegerDeserializer", "LongDeserializer", "FloatDeserializer", "DoubleDeserializer",
			"UUIDDeserializer", "ListDeserializer", "VoidDeserializer")
	)
	return map[string]rule{
		"allow.auto.create.topics":     boolean,
		"auto.commit.interval.ms":      naturalInt,
		"auto.offset.reset":            offsetReset,
		"bootstrap.resolve.timeout.ms": naturalLong,
		"bootstrap.servers":            brokerList,
		"check.crcs":                   boolean,
		"client.dns.lookup":            exactly("resolve_canonical_bootstrap_servers_only", "use_all_dns_ips"),
		"client.id":                    anyText,
		"client.rack":                  anyText,
		"config.providers":             listOf(nonEmpty),
		"connections.max.idle.ms":      anyLong,
		"default.api.timeout.ms":       naturalInt,
		"enable.auto.commit":           boolean,
		"enable.metrics.push":          boolean,
		"exclude.internal.topics":      boolean,
		"fetch.max.bytes":              naturalInt,
		"fetch.max.wait.ms":            naturalInt,
		"fetch.min.bytes":              naturalInt,
		"group.id":                     anyText,
		"group.instance.id":            instanceID,
		"group.protocol":               oneOf("classic", "consumer"),
		"group.remote.assignor":        anyText,
		"heartbeat.interval.ms":        anyInt,
		"interceptor.classes":          listOf(className),
		"internal.throw.on.fetch.stable.offset.unsupported": boolean,
		"isolation.level":                                     exactly("read_committed", "read_uncommitted"),
		"key.deserializer":                                    deserializer,
		"max.partition.fetch.bytes":                           naturalInt,
		"max.poll.interval.ms":                                integer(1, math.MaxInt32),
		"max.poll.records":                                    integer(1, math.MaxInt32),
		"metadata.cluster.check.enable":                       boolean,
		"metadata.max.age.ms":                                 naturalLong,
		"metadata.recovery.rebootstrap.trigger.ms":            naturalLong,
		"metadata.recovery.strategy":                          oneOf("NONE", "REBOOTSTRAP"),
		"metric.reporters":                                    listOf(className),
		"metrics.num.samples":                                 integer(1, math.MaxInt32),
		"metrics.recording.level":                             exactly("DEBUG", "INFO", "TRACE"),
		"metrics.sample.window.ms":                            naturalLong,
		"partition.assignment.strategy":                       listOf(javaAssignor),
		"receive.buffer.bytes":                                integer(-1, math.MaxInt32),
		"reconnect.backoff.max.ms":                            naturalLong,
		"reconnect.backoff.ms":                                naturalLong,
		"request.timeout.ms":                                  naturalInt,
		"retry.backoff.max.ms":                                naturalLong,
		"retry.backoff.ms":                                    naturalLong,
		"sasl.client.callback.handler.class":                  className,
		"sasl.jaas.config":                                    anyText,
		"sasl.kerberos.kinit.cmd":                             anyText,
		"sasl.kerberos.min.time.before.relogin":               anyLong,
		"sasl.kerberos.service.name":                          anyText,
		"sasl.kerberos.ticket.renew.jitter":                   anyDouble,
		"sasl.kerberos.ticket.renew.window.factor":            anyDouble,
		"sasl.login.callback.handler.class":                   className,
		"sasl.login.class":                                    className,
		"sasl.login.connect.timeout.ms":                       anyInt,
		"sasl.login.read.timeout.ms":                          anyInt,
		"sasl.login.refresh.buffer.seconds":                   integer(0, 3600),
		"sasl.login.refresh.min.period.seconds":               integer(0, 900),
		"sasl.login.refresh.window.factor":                    decimal(0.5, 1.0),
		"sasl.login.refresh.window.jitter":                    decimal(0.0, 0.25),
		"sasl.login.retry.backoff.max.ms":                     anyLong,
		"sasl.login.retry.backoff.ms":                         anyLong,
		"sasl.mechanism":                                      anyText,
		"sasl.oauthbearer.allow.unverified.audience":          boolean,
		"sasl.oauthbearer.allow.unverified.issuer":            boolean,
		"sasl.oauthbearer.assertion.algorithm":                oneOf("ES256", "RS256"),
		"sasl.oauthbearer.assertion.claim.aud":                anyText,
		"sasl.oauthbearer.assertion.claim.exp.seconds":        integer(0, 86400),
		"sasl.oauthbearer.assertion.claim.iss":                anyText,
		"sasl.oauthbearer.assertion.claim.jti.include":        boolean,
		"sasl.oauthbearer.assertion.claim.nbf.seconds":        integer(0, 3600),
		"sasl.oauthbearer.assertion.claim.sub":                anyText,
		"sasl.oauthbearer.assertion.file":                     anyText,
		"sasl.oauthbearer.assertion.private.key.file":         anyText,
		"sasl.oauthbearer.assertion.private.key.passphrase":   anyText,
		"sasl.oauthbearer.assertion.template.file":            anyText,
		"sasl.oauthbearer.client.credentials.client.id":       anyText,
		"sasl.oauthbearer.client.credentials.client.secret":   anyText,
		"sasl.oauthbearer.clock.skew.seconds":                 anyInt,
		"sasl.oauthbearer.expected.audience":                  listOf(nonEmpty),
		"sasl.oauthbearer.expected.issuer":                    anyText,
		"sasl.oauthbearer.header.urlencode":                   boolean,
		"sasl.oauthbearer.jwks.endpoint.refresh.ms":           anyLong,
		"sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms": anyLong,
		"sasl.oauthbearer.jwks.endpoint.retry.backoff.ms":     anyLong,
		"sasl.oauthbearer.jwks.endpoint.url":                  anyText,
		"sasl.oauthbearer.jwt.retriever.class":                className,
		"sasl.oauthbearer.jwt.validator.class":                className,
		"sasl.oauthbearer.scope":                              anyText,
		"sasl.oauthbearer.scope.claim.name":                   anyText,
		"sasl.oauthbearer.sub.claim.name":                     anyText,
		"sasl.oauthbearer.token.endpoint.url":                 anyText,
		"security.protocol":                                   oneOf("PLAINTEXT", "SASL_PLAINTEXT", "SASL_SSL", "SSL"),
		"security.providers":                                  anyText,
		"send.buffer.bytes":                                   integer(-1, math.MaxInt32),
		"session.timeout.ms":                                  anyInt,
		"share.acknowledgement.mode":                          exactly("explicit", "implicit"),
		"share.acquire.mode":                                  oneOf("batch_optimized", "record_limit"),
		"socket.connection.setup.timeout.max.ms":              anyLong,
		"socket.connection.setup.timeout.ms":                  anyLong,
		"ssl.cipher.suites":                                   listOf(nonEmpty),
		"ssl.enabled.protocols":                               listOf(nonEmpty),
		"ssl.endpoint.identification.algorithm":               anyText,
		"ssl.engine.factory.class":                            className,
		"ssl.key.password":                                    anyText,
		"ssl.keymanager.algorithm":                            anyText,
		"ssl.keystore.certificate.chain":                      anyText,
		"ssl.keystore.key":                                    anyText,
		"ssl.keystore.location":                               anyText,
		"ssl.keystore.password":                               anyText,
		"ssl.keystore.type":                                   anyText,
		"ssl.protocol":                                        anyText,
		"ssl.provider":                                        anyText,
		"ssl.secure.random.implementation":                    anyText,
		"ssl.trustmanager.algorithm":                          anyText,
		"ssl.truststore.certificates":                         anyText,
		"ssl.truststore.location":                             anyText,
		"ssl.truststore.password":                             anyText,
		"ssl.truststore.type":                                 anyText,
		"value.deserializer":                                  deserializer,
	}
}
