package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"kplan/engine"
	"kplan/hcl"
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/lists"
	"kplan/internal/view"
)

// clusterFlags are the flags of every command that reaches a cluster.
func clusterFlags() []cli.Flag {
	return append([]cli.Flag{
		text("bootstrap-server", "the brokers, as `HOST:PORT`[,HOST:PORT...]"),
		text("command-config", "a Java or librdkafka client's properties `FILE`"),
		list("rewrite-address", "reach a broker at another address, as `ADVERTISED=REACHABLE`"),
		// It has no validator, whose error would repeat the password.
		&cli.StringFlag{Name: "proxy", Usage: "connect through the proxy at this `URL`: socks5://HOST:PORT"},
		text("cluster", "work on the cluster block with this `LABEL`"),
		text("state", "keep the ledger in this `FILE`"),
		text("state-topic", "keep the ledger in this `TOPIC`"),
	}, variableFlags()...)
}

// open reads the folder and lays the flags over it. The caller must close the workspace's clusters.
func (s *session) open(cmd *cli.Command, scope engine.Scope) (engine.Workspace, error) {
	if ledgerFile(cmd) != "" && cmd.IsSet("state-topic") {
		return engine.Workspace{}, errors.New("-state and -state-topic name two ledgers; give one")
	}
	rewrites, err := pairs(cmd, "rewrite-address", "ADVERTISED=REACHABLE")
	if err != nil {
		return engine.Workspace{}, err
	}
	if cmd.IsSet("proxy") && cmd.String("proxy") == "" {
		return engine.Workspace{}, fmt.Errorf("-proxy %w", errEmpty)
	}
	settings := engine.Settings{
		Files: fileOptions(cmd), Cluster: addrs.ClusterName(cmd.String("cluster")), CommandConfig: path(cmd, cmd.String("command-config")),
		BootstrapServers: addresses(cmd.String("bootstrap-server")),
		RewriteAddresses: rewrites,
		Proxy:            desired.Secret(cmd.String("proxy")),
		Fallback:         desired.Cluster{BootstrapServers: addresses(os.Getenv("KPLAN_BOOTSTRAP_SERVER")), PropertiesFile: os.Getenv("KPLAN_COMMAND_CONFIG")},
		State:            desired.State{File: path(cmd, ledgerFile(cmd)), Topic: cmd.String("state-topic")},
	}
	say := view.Progress(s.Err)
	settings.Notify.Throttled = func() { say("", "throttled by a quota on the cluster; waiting") }
	if strings.EqualFold(os.Getenv("KPLAN_LOG"), "debug") {
		settings.Notify.Debug = s.Err
	}
	return engine.Open(settings, scope)
}

func addresses(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

// inWorkspace makes an action of work that needs the folder and its clusters.
func inWorkspace(scope engine.Scope, work func(context.Context, *session, *cli.Command, engine.Workspace) error) action {
	return func(ctx context.Context, s *session, cmd *cli.Command) error {
		ws, err := s.open(cmd, scope)
		if err != nil {
			return err
		}
		defer ws.Clusters.Close()
		return work(ctx, s, cmd, ws)
	}
}

// commandLine returns a kplan command that reaches the same cluster and ledger as this one. It leaves
// out -var and -proxy, whose values may be secret.
func commandLine(cmd *cli.Command, words ...string) string {
	for _, name := range []string{"chdir", "bootstrap-server", "command-config", "cluster", "state-topic"} {
		if cmd.IsSet(name) {
			words = append(words, "-"+name, cmd.String(name))
		}
	}
	if file := ledgerFile(cmd); file != "" {
		words = append(words, "-state", file)
	}
	for _, pair := range cmd.StringSlice("rewrite-address") {
		words = append(words, "-rewrite-address", pair)
	}
	vars := fileOptions(cmd).Vars
	for _, v := range vars {
		if v.File != "" {
			words = append(words, "-var-file", v.File)
		}
	}
	line := "kplan " + strings.Join(lists.Map(words, view.ShellWord), " ")
	var secret []string
	if slices.ContainsFunc(vars, func(v hcl.VarArg) bool { return v.Assignment != "" }) {
		secret = append(secret, "-var flags")
	}
	if cmd.IsSet("proxy") {
		secret = append(secret, "-proxy")
	}
	if len(secret) > 0 {
		line += "   # and the same " + strings.Join(secret, " and ")
	}
	return line
}
