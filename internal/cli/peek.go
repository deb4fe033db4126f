package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v3"

	"kplan/engine"
	"kplan/internal/desired"
	"kplan/internal/lists"
	"kplan/internal/peek"
	"kplan/internal/target"
	"kplan/internal/view"
)

// mostPeeked bounds -n, since the records are held in memory.
const mostPeeked = 10_000

func peekCommand() command {
	return command{
		name: "peek", summary: "Show or search the records at a commit or a target",
		about: "Reads from the group's commits, or from where a reset with the same flags would go. It never joins the group.\n" +
			"With -key, -header or -grep it searches on from there, or with only a -topic from the start of the log.",
		examples: []string{
			"kplan peek -group billing -topic orders -partitions 3",
			"kplan peek -topic orders -ago 2h -n 5 -json",
			"kplan peek -topic orders -grep 'customer-4211' -schema-registry https://registry:8081",
		},
		flags: [][]cli.Flag{{text("group", "the group's `NAME`")}, targetFlags(), {
			text("key", "search for records with this `KEY`"),
			list("header", "search for records with this header, as `NAME=VALUE` or NAME"),
			text("grep", "search for records whose value, key or a header's value matches this `REGEX`"),
			number("n", "show `N` records of each partition", 1, 1),
			// A flag that may be given only once would print its second value, with any password.
			list("schema-registry", "show Avro, Protobuf and JSON Schema as JSON, with the registry at this `URL`"),
			isolationFlag(),
			number("max-bytes", "show up to `N` bytes of each key, value and header", 1024, 1),
			jsonFlag(),
		}, clusterFlags()},
		run: inWorkspace(engine.SoundGroups, runPeek),
	}
}

func runPeek(ctx context.Context, s *session, cmd *cli.Command, ws engine.Workspace) error {
	options, err := s.peekOptions(cmd)
	if err != nil {
		return err
	}
	if options.Query.Search.Active() {
		// Unlike other commands, a search keeps next to nothing of what it allocates.
		defer debug.SetGCPercent(debug.SetGCPercent(100))
	}
	partitions, err := engine.Peek(ctx, ws, options)
	if err != nil {
		return err
	}
	peeked := view.Peeked{Partitions: partitions, Searched: options.Query.Search.Active(), Limit: int(cmd.Int64("max-bytes"))}
	beside := s.out
	if cmd.Bool("json") {
		beside, err = s.err, view.PeekJSON(s.Out, peeked)
	} else {
		s.out.Peek(peeked)
	}
	if peeked.Searched {
		beside.SearchSummary(partitions)
		suggestResets(beside, cmd, partitions)
	}
	for _, at := range partitions {
		if at.Log.Err != nil {
			return fmt.Errorf("cannot read %s: %w", at.Partition, at.Log.Err)
		}
	}
	return err
}

func (s *session) peekOptions(cmd *cli.Command) (o engine.PeekOptions, err error) {
	o = engine.PeekOptions{
		Group: cmd.String("group"), Isolation: isolation(cmd), Registry: desired.Secret(strings.Join(cmd.StringSlice("schema-registry"), ",")),
		Query: peek.Query{Most: int(cmd.Int64("n")), Progress: view.SearchProgress(s.Err)},
	}
	if o.Reset, err = s.resetFromFlags(cmd); err != nil {
		return o, err
	}
	if o.Query.Search, err = searchFromFlags(cmd); err != nil {
		return o, err
	}
	if o.Group == "" && o.Reset.To.Kind == "" && o.Query.Search.Active() {
		o.Reset.To = target.Target{Kind: target.Earliest}
	}
	needsGroup := o.Reset.To.Kind == "" || o.Reset.To.Kind.Basis() == target.OwnCommit
	switch {
	case o.Group == "" && (needsGroup || len(o.Reset.Topics) == 0):
		return o, errors.New("give a -group, or a -topic with -to, -ago or a search")
	case cmd.Int64("n") > mostPeeked:
		return o, fmt.Errorf("-n may be at most %d", mostPeeked)
	}
	return o, nil
}

func searchFromFlags(cmd *cli.Command) (search peek.Search, err error) {
	if cmd.IsSet("key") {
		search.Key = []byte(cmd.String("key"))
	}
	for _, header := range cmd.StringSlice("header") {
		name, value, hasValue := strings.Cut(header, "=")
		want := peek.Header{Key: name}
		if hasValue {
			want.Value = []byte(value)
		}
		search.Headers = append(search.Headers, want)
	}
	if !cmd.IsSet("grep") {
		return search, nil
	}
	search.Pattern, err = peek.Compile(cmd.String("grep"))
	if err != nil {
		return search, fmt.Errorf("-grep: %w; put a backslash before a character that stands for itself", err)
	}
	return search, nil
}

// suggestResets prints the reset that goes to the first match of each partition.
func suggestResets(p *view.Printer, cmd *cli.Command, partitions []peek.Partition) {
	group, heading := cmd.String("group"), "To move the group to the first match of a partition:"
	if group == "" {
		group, heading = "GROUP", "To move a GROUP to the first match of a partition:"
	}
	for i, at := range lists.Filter(partitions, func(at peek.Partition) bool { return len(at.Records) > 0 }) {
		if i == 0 {
			p.Line("%s", heading)
		}
		words := []string{"reset", "-group", group, "-topic", at.Topic, "-partitions", fmt.Sprint(at.Number), "-to", fmt.Sprint(at.Records[0].Offset)}
		p.Line("  %s", commandLine(cmd, withIsolation(cmd, words)...))
	}
}

// withIsolation adds this command's -isolation to the words of another.
func withIsolation(cmd *cli.Command, words []string) []string {
	if cmd.IsSet("isolation") {
		return append(words, "-isolation", string(isolation(cmd)))
	}
	return words
}
