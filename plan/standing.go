package plan

// starts gives a first commit to the partitions that have none.
func (p *groupPlanner) starts() {
	var started, held PartitionSet
	for _, s := range p.want.Subscriptions {
		if s.Start == nil {
			continue
		}
		if started == nil {
			started, held = p.facts.started(), p.live.Held()
		}
		m := Move{Cause: CauseStart, Name: s.Name, pos: s.Pos}
		m.aim(*s.Start, p.Now)
		mv := p.mover(&m)
		var vanished PartitionSet
		for _, partition := range p.partitionsOf(s) {
			switch {
			case p.committed.Has(partition):
				if !started.Has(partition) {
					p.out.Seen.Add(partition)
				}
			case p.moved.Has(partition), held.Has(partition), p.live.Opaque():
			case started.Has(partition) && !p.in.Replace[p.id.Address()]:
				vanished.Add(partition)
			default:
				mv.toTarget(partition, *s.Start)
			}
		}
		mv.finish()
		if len(vanished) > 0 {
			p.drift(s.Pos, "Commits have vanished",
				"%s had commits and now has none: they expired or were deleted. `start` would skip or repeat records, so it does not run. "+
					"Restore them with a reset, or use -replace %q to start afresh.", vanished, p.id.Address())
		}
		p.moved.AddAll(mv.covered)
		p.moved.AddAll(vanished)
		if len(m.Changes) > 0 {
			p.out.Moves = append(p.out.Moves, m)
		}
	}
}

// partitionsOf lists the existing partitions that a subscription covers.
func (p *groupPlanner) partitionsOf(s Subscription) (all []Partition) {
	for _, topic := range p.topicsOf(p.id.Cluster, s) {
		if t := p.topic(p.id.Cluster, topic); t != nil {
			all = append(all, t.partitions(topic, nil)...)
		}
	}
	return all
}

// prune deletes, or reports, the commits on topics that no subscription covers.
func (p *groupPlanner) prune() {
	if len(p.want.Subscriptions) == 0 {
		return
	}
	var leftOver []string
	subscribed := p.live.Subscribed()
	for _, topic := range p.committed.Topics() {
		// A topic that the members do read is reported as an undeclared subscription.
		if !p.want.covers(topic) && !subscribed[topic] {
			leftOver = append(leftOver, topic)
		}
	}
	switch {
	case len(leftOver) == 0:
	case p.live.Opaque():
		p.cannotVerify("commits outside the subscriptions")
	case !p.want.Prune:
		p.drift(p.want.Pos, "Commits outside the subscriptions",
			"The group has commits on %s, which no subscription covers; they show as growing lag. Add a subscription, or set prune = true to delete them.", Some(leftOver))
	default:
		m := Move{Cause: CausePrune, pos: p.want.Pos}
		mv := p.mover(&m)
		for _, topic := range leftOver {
			for _, n := range p.committed[topic] {
				mv.remove(Partition{topic, n})
			}
		}
		p.out.Moves = append(p.out.Moves, m)
	}
}

// configs makes the group's broker-side configs the declared ones, and no others.
func (p *groupPlanner) configs() {
	if p.want.Config == nil {
		return
	}
	live, ok := p.liveConfigs()
	if !ok {
		return
	}
	wanted := map[string]*string{}
	for name := range live {
		wanted[name] = nil
	}
	for name, value := range p.want.Config {
		wanted[name] = &value
	}
	p.changeConfigs(live, wanted)
}

func (p *groupPlanner) liveConfigs() (map[string]string, bool) {
	live, ok := p.config(p.id)
	if live.Err != nil {
		p.fail(p.want.ConfigPos, "Cannot read the group's configs", "%v.", live.Err)
	}
	return live.Values, ok && live.Err == nil
}

// changeConfigs plans the difference between the live configs and the wanted ones; nil unsets.
func (p *groupPlanner) changeConfigs(live map[string]string, wanted map[string]*string) {
	for _, name := range SortedKeys(wanted) {
		if c := (ConfigChange{name, valueOf(live, name), wanted[name]}); !sameValue(c.Before, c.After) {
			p.out.Configs = append(p.out.Configs, c)
		}
	}
	if len(p.out.Configs) == 0 {
		return
	}
	switch objection := p.configObjection(p.id, p.out.Configs); {
	case IsDenied(objection):
		p.unverified = append(p.unverified, Unverified{p.id.Address(), "config values", "the account lacks AlterConfigs, which the broker needs to check them"})
	case objection != nil:
		p.fail(p.want.ConfigPos, "The broker rejects the config", "%v.", objection)
	}
}

func valueOf(values map[string]string, name string) *string {
	if value, ok := values[name]; ok {
		return &value
	}
	return nil
}

func sameValue(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }
