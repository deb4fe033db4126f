package hcl

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
)

var (
	groupSchema = &schema{
		label: requiredLabel,
		attributes: []string{
			"for_each", "name", "cluster", "type", "protocol", "assignor", "when_running", "prune", "delete", "config", "max_skip", "max_replay",
		},
		blocks: []string{"client", "limits", "subscription", "reset"},
	}
	limitsSchema = &schema{attributes: []string{"max_skip", "max_replay"}, single: true}
)

// group is what the blocks decoded so far say about one group.
type group struct {
	*desired.Group
	// main is the one block that may hold more than resets, once it has been seen.
	main *hclsyntax.Block
	// mainIn is the instance of a module that main was found in, if any.
	mainIn *instance
	// last is the latest block, and lastIn its scope, to tell a for_each that gives one name twice.
	last   *hclsyntax.Block
	lastIn *scope
	// typedAt is the block that decided the type.
	typedAt diag.Pos
}

// holdsOnlyResets reports whether a block merges with others. It may also say which group it is about.
func holdsOnlyResets(block *hclsyntax.Block) bool {
	for name := range block.Body.Attributes {
		if name != "for_each" && name != "name" && name != "cluster" && name != "type" {
			return false
		}
	}
	return len(block.Body.Blocks) > 0 && !slices.ContainsFunc(block.Body.Blocks, func(b *hclsyntax.Block) bool { return b.Type != "reset" })
}

func (s *scope) decodeGroups() {
	for _, block := range s.blocks["group"] {
		s.decodeGroupBlock(block)
	}
	for _, block := range s.blocks["module"] {
		s.decodeModule(block)
	}
}

// decodeGroupBlock lays each error at the door of the groups that it is about, if it can tell which.
func (s *scope) decodeGroupBlock(block *hclsyntax.Block) {
	start := s.raised
	wellFormed, identified, instances := s.checkBlock(block, false), true, 0
	complete := s.expand(&body{scope: s, block: block}, func(b named) {
		before, first := s.raised, len(s.diags)
		id, ok := s.decodeGroup(b)
		identified, instances = identified && ok, instances+1
		if ok && (s.raised > before || !wellFormed) {
			s.broken.Add(id)
			for i := first; i < len(s.diags); i++ {
				s.diags[i].Address = cmp.Or(s.diags[i].Address, id.Address())
			}
		}
	})
	if complete && identified && instances > 0 {
		s.inGroups += s.raised - start
	}
}

func (d *decoder) decodeGroup(b named) (_ addrs.GroupID, identified bool) {
	cluster, _ := b.text("cluster")
	id := addrs.GroupID{Cluster: addrs.ClusterName(cluster), Name: b.name}
	d.checkCluster(b.body, "cluster", id.Cluster)
	identified = !b.failed
	g := &desired.Group{
		GroupID:     id,
		Type:        b.choice("type", addrs.ConsumerGroup, addrs.ShareGroup, addrs.StreamsGroup),
		Protocol:    b.choice("protocol", addrs.Classic, addrs.KIP848),
		Assignor:    b.word("assignor"),
		WhenRunning: b.choice("when_running", desired.Join, desired.Wait, desired.Fail),
		Prune:       b.flag("prune"),
		Delete:      b.flag("delete"),
		Config:      b.settings("config"),
		Limits:      decodeOverrides(b.body),
		Pos:         d.pos(header(b.block)),
	}
	if attr := b.attribute("config"); attr != nil {
		g.ConfigPos = d.pos(attr.NameRange)
	}
	onlyResets := holdsOnlyResets(b.block)
	if !onlyResets && !b.failed {
		g.Type = cmp.Or(g.Type, addrs.ConsumerGroup)
	}
	d.decodeSubscriptions(b.body, g)
	for _, reset := range b.children("reset") {
		d.expand(reset, func(r named) { g.Resets = append(g.Resets, d.decodeReset(r, id)) })
	}
	if client := b.child("client"); client != nil {
		d.decodeClient(client, g)
	}
	checkGroup(b.body, g)
	checkSpelling(b.body, g)
	g.Limits = g.Limits.Over(b.limits)
	if identified {
		d.merge(b, g, onlyResets)
	}
	return id, identified
}

func decodeLimits(b *body) desired.Limits {
	return desired.Limits{MaxSkip: b.count("max_skip"), MaxReplay: b.count("max_replay")}
}

// decodeOverrides reads the limits of a group or a reset, which may be bare or in a limits block.
func decodeOverrides(b *body) desired.Limits {
	bare := decodeLimits(b)
	child := b.child("limits")
	if child == nil {
		return bare
	}
	nested := decodeLimits(child)
	pick := func(name string, bare, nested *int64) *int64 {
		if bare != nil && nested != nil {
			b.fail(name, "Conflicting attributes", "%s is also set in the limits block. Remove one of the two.", name)
		}
		return cmp.Or(bare, nested)
	}
	return desired.Limits{MaxSkip: pick("max_skip", bare.MaxSkip, nested.MaxSkip), MaxReplay: pick("max_replay", bare.MaxReplay, nested.MaxReplay)}
}

func checkGroup(b *body, g *desired.Group) {
	if g.Delete {
		checkDelete(b, g)
		return
	}
	if g.Protocol != "" && (g.Type == addrs.ShareGroup || g.Type == addrs.StreamsGroup) {
		b.fail("protocol", "Conflicting attributes", "A %s group has only one protocol. Remove protocol.", g.Type)
	}
	if g.Prune && len(g.Subscriptions) == 0 && !b.failed {
		b.fail("prune", "Nothing to keep", "prune deletes the commits on topics that no subscription covers, which here would be all. "+
			"Add a subscription, or use delete = true to remove the group.")
	}
}

func checkDelete(b *body, g *desired.Group) {
	var extra []string
	for name, set := range map[string]bool{
		"protocol": g.Protocol != "", "assignor": g.Assignor != "", "prune": g.Prune, "config": g.Config != nil,
		"limits": g.Limits != desired.Limits{}, "client": g.Client != nil, "subscription": len(g.Subscriptions) > 0,
	} {
		if set {
			extra = append(extra, name)
		}
	}
	if slices.Sort(extra); len(extra) > 0 {
		b.fail("delete", "Conflicting attributes",
			"A group that is deleted takes only type, cluster and when_running. Remove %s.", strings.Join(extra, ", "))
	}
}

// merge adds one block's group to the configuration.
func (d *decoder) merge(b named, added *desired.Group, onlyResets bool) {
	g := d.groups[added.GroupID]
	switch {
	case g == nil:
		g = &group{Group: added, typedAt: added.Pos}
		d.groups[added.GroupID] = g
	case g.last == b.block && g.lastIn == b.scope:
		d.errorf(b.nameAt, "Duplicate group", "This for_each gives the name %s twice. Make name differ for each instance.", quote(b.name))
		return
	case g.main != nil && !onlyResets:
		d.errorf(b.nameAt, "Duplicate group", "The group %s is also declared at %s%s. Blocks for one group merge only if all but one hold only resets.",
			quote(added.Address()), g.Pos, g.mainIn)
		return
	default:
		if g.Type == "" {
			g.Type, g.typedAt = added.Type, added.Pos
		} else if added.Type != "" && added.Type != g.Type {
			b.fail("type", "Conflicting types", "%s is a %s group here, and a %s group at %s.", quote(added.Address()), added.Type, g.Type, g.typedAt)
		}
		g.Resets = append(g.Resets, added.Resets...)
		// A block of resets has limits only from its module, and those of the main block win.
		if onlyResets {
			g.Limits = g.Limits.Over(added.Limits)
		} else {
			added.Type, added.Resets, added.Limits = g.Type, g.Resets, added.Limits.Over(g.Limits)
			g.Group = added
		}
	}
	g.last, g.lastIn = b.block, b.scope
	if !onlyResets {
		g.main, g.mainIn = b.block, b.call
	}
}

// finishGroups makes the checks that span blocks, and puts the groups in the configuration.
func (d *decoder) finishGroups() {
	ids := slices.SortedFunc(maps.Keys(d.groups), addrs.GroupID.Compare)
	// One block under a for_each is reported once, not for each group.
	reported := map[diag.Pos]bool{}
	report := func(g *desired.Group, r *desired.Reset, summary, detail string, args ...any) {
		d.broken.Add(g.GroupID)
		if !reported[r.Pos] {
			reported[r.Pos] = true
			d.add(diag.Errorf(r.Pos, summary, detail, args...).About(g.AddressOf(r.Name)))
			d.inGroups++
		}
	}
	for _, id := range ids {
		g := d.groups[id].Group
		g.Type = cmp.Or(g.Type, addrs.ConsumerGroup)
		byName := map[string]*desired.Reset{}
		for i := range g.Resets {
			r := &g.Resets[i]
			if first := byName[r.Name]; first != nil {
				report(g, r, "Duplicate reset", "The group %s already has a reset %s, at %s. A reset is known by its name, so give this one another.",
					quote(g.Address()), quote(r.Name), first.Pos)
			} else if g.Delete && r.Applied == "" {
				report(g, r, "Reset of a deleted group", "The group %s has delete = true, at %s. Remove the reset or the delete.", quote(g.Address()), g.Pos)
			}
			byName[r.Name] = r
		}
		if !d.broken[id] {
			d.config.Groups = append(d.config.Groups, g)
		}
	}
	if d.inGroups == d.raised {
		d.config.Broken = d.broken
	}
}
