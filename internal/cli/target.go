package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"

	"kplan/internal/offsetfile"
	"kplan/plan"
)

func topicFlag() cli.Flag { return list("topic", "this `TOPIC`, instead of all that have commits") }

// targetFlags choose partitions and a place in them, for reset and peek.
func targetFlags() []cli.Flag {
	return []cli.Flag{
		topicFlag(),
		text("partitions", "only this `LIST`, such as 0,3,5-7"),
		text("to", "a `TARGET`: earliest, latest, nearest, an offset, or a time with a zone"),
		text("ago", "the first record of the last `DURATION`, such as 2h or 1d12h"),
		number("shift", "`N` offsets from the commit; negative goes back", 0, math.MinInt64+1),
		number("past", "just after the record at this `OFFSET`, where the commit stands", 0, 0),
		text("same-as", "the commits of another `GROUP`; LABEL:GROUP for another cluster"),
		text("source-topic", "the `TOPIC`'s name in the -same-as group, if it differs"),
		text("from-file", "the offsets in this `FILE`"),
		clampFlag(),
	}
}

func clampFlag() cli.Flag { return toggle("clamp", "move an offset outside the log to its nearer end") }

// topics reads -topic. A topic's name cannot hold a comma or a colon.
func topics(cmd *cli.Command) (all []string, err error) {
	for _, value := range cmd.StringSlice("topic") {
		if name, numbers, found := strings.Cut(value, ":"); found {
			return nil, fmt.Errorf("-topic takes only a name; write -topic %s -partitions %s", name, numbers)
		}
		for topic := range strings.SplitSeq(value, ",") {
			if topic = strings.TrimSpace(topic); topic == "" {
				return nil, fmt.Errorf("-topic %q has an empty name in it", value)
			}
			all = append(all, topic)
		}
	}
	return all, nil
}

// resetFromFlags reads targetFlags. The target's kind is empty if none was given.
func (s *session) resetFromFlags(cmd *cli.Command) (r plan.Reset, err error) {
	r = plan.Reset{Clamp: cmd.Bool("clamp"), SourceTopic: cmd.String("source-topic")}
	if r.Topics, err = topics(cmd); err != nil {
		return r, err
	}
	if cmd.IsSet("partitions") {
		if r.Partitions, err = plan.ParseNumbers(cmd.String("partitions")); err != nil {
			return r, fmt.Errorf("-partitions: %w", err)
		}
	}
	if r.SourceTopic != "" && (!cmd.IsSet("same-as") || len(r.Topics) != 1) {
		return r, errors.New("-source-topic needs -same-as and one -topic")
	}
	given := slices.DeleteFunc([]string{"to", "ago", "shift", "past", "same-as", "from-file"}, func(name string) bool { return !cmd.IsSet(name) })
	if len(given) > 1 {
		return r, fmt.Errorf("-%s and -%s are two targets; give one", given[0], given[1])
	}
	if len(given) == 1 {
		r.To, err = s.target(cmd, given[0])
	}
	return r, err
}

func (s *session) target(cmd *cli.Command, flag string) (t plan.Target, err error) {
	switch flag {
	case "to":
		t, err = parseTo(cmd.String(flag))
	case "ago":
		t.Kind = plan.Ago
		t.Duration, err = plan.ParseDuration(cmd.String(flag))
	case "shift":
		t = plan.Target{Kind: plan.Shift, Offset: cmd.Int64(flag)}
	case "past":
		t = plan.Target{Kind: plan.Past, Offset: cmd.Int64(flag)}
	case "same-as":
		t = plan.Target{Kind: plan.SameAs, Source: plan.GroupID{Name: cmd.String(flag)}}
	default:
		rows, diags := offsetfile.Read(path(cmd, cmd.String(flag)))
		if diags.HasErrors() {
			return t, diags
		}
		s.err.Diagnostics(diags)
		t, err = plan.Target{Kind: plan.FromFile, File: cmd.String(flag), Rows: rows}, s.err.Flush()
	}
	if err != nil {
		return t, fmt.Errorf("-%s: %w", flag, err)
	}
	return t, nil
}

func parseTo(value string) (plan.Target, error) {
	if kind := plan.TargetKind(strings.ToLower(value)); kind == plan.Earliest || kind == plan.Latest || kind == plan.Nearest {
		return plan.Target{Kind: kind}, nil
	}
	if n, err := strconv.ParseInt(value, 10, 64); err == nil {
		if n < 0 || value[0] == '+' {
			return plan.Target{}, fmt.Errorf("%s is not an offset; to count from the commit, use -shift", value)
		}
		return plan.Target{Kind: plan.AtOffset, Offset: n}, nil
	}
	t, err := plan.ParseTime(value)
	if errors.Is(err, plan.ErrNotATime) {
		err = fmt.Errorf("%q is not a target.%s Give earliest, latest, nearest, an offset, or a time like 2027-01-02T14:05:00Z",
			value, plan.DidYouMean(value, []string{"earliest", "latest", "nearest"}))
	}
	return plan.Target{Kind: plan.AtTime, Time: t}, err
}
