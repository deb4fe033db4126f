package hcl

import (
	"regexp"
	"strings"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
	"kplan/internal/target"
)

var subscriptionSchema = &schema{label: requiredLabel, attributes: []string{"for_each", "name", "pattern", "start", "max_lag", "max_lag_time"}}

// What a pattern is put between, so that it matches whole names.
const patternPrefix, patternSuffix = "^(?:", ")$"

func (d *decoder) decodeSubscriptions(group *body, g *desired.Group) {
	seen := map[string]diag.Pos{}
	for _, template := range group.children("subscription") {
		complete := d.expand(template, func(b named) {
			s := d.decodeSubscription(b)
			if first, taken := seen[s.Name]; taken {
				d.errorf(b.nameAt, "Duplicate subscription", "The group already has a subscription %s, at %s. Remove one.", quote(s.Name), first)
				return
			}
			seen[s.Name] = s.Pos
			g.Subscriptions = append(g.Subscriptions, s)
		})
		group.failed = group.failed || !complete
	}
}

func (d *decoder) decodeSubscription(b named) desired.Subscription {
	s := desired.Subscription{Name: b.name, Pattern: d.decodePattern(b.body), Pos: d.pos(header(b.block))}
	if s.Pattern == nil && !b.failed && !addrs.IsTopicName(s.Name) {
		advice := ""
		if strings.ContainsAny(s.Name, `*+?[(|\`) {
			advice = " For a regular expression, set pattern inside the block."
		}
		d.errorf(b.nameAt, "Invalid topic name", "%s%s", notATopic(s.Name), advice)
	}
	s.MaxLag = b.count("max_lag")
	if text := b.word("max_lag_time"); text != "" {
		var err error
		s.MaxLagTime, err = target.ParseDuration(text)
		b.accept("max_lag_time", err)
	}
	if start, ok := b.target("start"); ok {
		s.Start = &start
		if start.Kind.Basis() != target.AnyLog {
			b.fail("start", "Invalid target", `start is "earliest", "latest", a time or ago(...). For any other target, write a reset.`)
		}
	}
	return s
}

func (d *decoder) decodePattern(b *body) *regexp.Regexp {
	text := b.word("pattern")
	if compiled, known := d.patterns[text]; known || text == "" {
		return compiled
	}
	// The pattern must be valid alone, or "a)|(b" would escape the anchors.
	compiled, err := regexp.Compile(text)
	if err == nil {
		compiled, err = regexp.Compile(patternPrefix + text + patternSuffix)
	}
	if err != nil {
		b.fail("pattern", "Invalid pattern", `This is not a regular expression in RE2 syntax: %s. For "any text", write .* rather than *.`,
			strings.TrimPrefix(err.Error(), "error parsing regexp: "))
		return nil
	}
	d.patterns[text] = compiled
	return compiled
}
