package plan

// oneOffMoves plans the resets and the deletion that have not run yet.
func (p *groupPlanner) oneOffMoves() {
	history := p.facts.progress()
	for i := range p.want.Resets {
		r := &p.want.Resets[i]
		if r.Applied != "" {
			continue
		}
		m := Move{Cause: CauseReset, Name: r.Name, Reason: r.Reason, Clamp: r.Clamp, Expires: r.Expires, Limits: r.Limits, pos: r.Pos}
		var past progress
		if r.Name != "" {
			m.Fingerprint, past = r.fingerprint(p.id), history[r.Name]
		}
		if !p.due(&m, past, p.id.AddressOf(r.Name)) {
			continue
		}
		if m.Replace {
			past.moved = nil
		}
		if past.run == "" && r.Pos.File != "" {
			p.noteRename(&m, history)
		}
		p.reset(r, m, past.moved)
	}
	if p.want.Delete {
		m := Move{Cause: CauseDelete, pos: p.want.Pos}
		if p.due(&m, history[""], p.id.Address()) {
			p.delete(m)
		} else if history[""].done && p.live.State != Missing {
			p.drift(m.pos, "The group is back", "Run %s deleted it, and a deletion runs once. To delete it again, use -replace %q.",
				history[""].run, p.id.Address())
		}
	}
	if r := p.out.Recovered; r != nil && len(p.errors) == 0 {
		p.warn(Pos{}, "An earlier run did not finish", "Run %s left no result. %s", r.Run, p.recoveryText(r))
	}
}

func (p *groupPlanner) recoveryText(r *Recovery) string {
	switch entry := p.facts.Entries[len(p.facts.Entries)-1]; {
	case r.Result.Uncertain():
		return "kplan cannot tell whether all of its changes took effect; see `kplan history " + string(r.Run) + "`."
	case !entry.Effective():
		return "The commits show that it changed nothing."
	case len(r.Result.Failed) > 0:
		return "The commits show that it did not move " + r.Result.Failed.String() + ", but did move the rest."
	default:
		return "The commits show that its changes took effect."
	}
}

// due reports whether a one-off move is to be planned. One that is to be assumed done is added here.
func (p *groupPlanner) due(m *Move, past progress, address string) bool {
	differs := past.run != "" && past.fingerprint != m.Fingerprint
	m.Replace = p.in.Replace[address] && past.run != ""
	switch {
	case past.done && !differs && !m.Replace:
	case p.in.AssumeDone[address]:
		m.Assumed = true
		p.out.Moves = append(p.out.Moves, *m)
	case differs && !m.Replace:
		p.fail(m.pos, "The reset differs from what ran",
			"Run %s ran %s with other topics, partitions or target, and a reset runs once. Give this one a new name, or run it with -replace %q.",
			past.run, m.Label(), address)
	case !m.Expires.IsZero() && p.Now.After(m.Expires):
		p.warn(m.pos, "The reset has expired", "%s expired at %s and will not run. Remove the block, or change `expires`.", m.Label(), FormatTime(m.Expires))
	case past.doubted && !m.Replace:
		p.failInDoubt(m, past, address)
	default:
		return true
	}
	return false
}

func (p *groupPlanner) failInDoubt(m *Move, past progress, address string) {
	if p.facts.Claimed && p.out.Recovered != nil {
		p.fail(m.pos, "Another run is at work",
			"Run %s has started %s and holds the group's lock, so kplan cannot tell yet how it ends. Try again shortly; apply waits for it.",
			past.run, m.Label())
		return
	}
	where := ""
	if len(past.doubt) > 0 {
		where = " on " + past.doubt.String()
	}
	p.fail(m.pos, "Unknown outcome",
		"Run %s started %s and did not confirm it. kplan cannot tell whether it happened%s: the commits look the same either way. "+
			"Check the application, then apply with -replace %q to run it, or with -assume-done %q to record it as done.",
		past.run, m.Label(), where, address, address)
}

// noteRename points out a pending reset that looks like a done one under a new name.
func (p *groupPlanner) noteRename(m *Move, history map[string]progress) {
	if p.departed == nil {
		var declared Set[string]
		for _, r := range p.want.Resets {
			declared.Add(r.Name)
		}
		p.departed = map[string]string{}
		for name, past := range history {
			if !declared[name] {
				p.departed[past.fingerprint] = max(p.departed[past.fingerprint], name)
			}
		}
	}
	if twin := p.departed[m.Fingerprint]; twin != "" {
		p.warn(m.pos, "The reset may be a renamed one",
			"%s asks for the same as reset %s, which ran in %s and is not in the files. Under its new name it will run again; to prevent that, use -assume-done %q.",
			m.Label(), twin, history[twin].run, p.id.AddressOf(m.Name))
	}
}

func (p *groupPlanner) delete(m Move) {
	if m.Blind = p.live.State != Missing && p.hidesTopics(p.id.Cluster); m.Blind {
		p.warn(m.pos, "The group may have hidden commits",
			"%s Any such commits are deleted with the group, and undo cannot restore them. To be sure, use an account that may Describe every topic.", HiddenCommits)
	}
	mv := p.mover(&m)
	for _, partition := range p.committed.Sorted() {
		mv.remove(partition)
	}
	p.out.Moves = append(p.out.Moves, m)
}

// Pending is a one-off move that an apply would run.
type Pending struct {
	Address string
	Move    Move
}

// Outstanding works from the ledger alone. It returns a plan that records the moves that are to be
// assumed done, and lists those that then remain.
func Outstanding(s Selected, w World) (*Plan, []Pending) {
	r := newReader(w)
	p := &Plan{Created: w.Now, Clusters: map[ClusterName]*Pin{}}
	var pending []Pending
	for _, want := range s.Groups {
		facts := w.Facts[want.Cluster].Groups[want.Name]
		g := &Group{GroupID: want.GroupID, Type: want.Type, Method: NoCommit, Revision: facts.Revision()}
		gp := &groupPlanner{reader: r, in: &Input{Selected: s}, facts: facts, out: g}
		history := facts.progress()
		consider := func(m Move, address string) {
			if gp.due(&m, history[m.Name], address) {
				pending = append(pending, Pending{address, m})
			}
		}
		for _, reset := range want.Resets {
			if reset.Applied == "" {
				consider(Move{Cause: CauseReset, Name: reset.Name, Reason: reset.Reason, To: reset.To.String(),
					Fingerprint: reset.fingerprint(want.GroupID), Expires: reset.Expires}, want.AddressOf(reset.Name))
			}
		}
		if want.Delete {
			consider(Move{Cause: CauseDelete}, want.Address())
		}
		if len(g.Moves) > 0 {
			p.Groups = append(p.Groups, g)
			r.pin(p, g)
		}
	}
	return p, pending
}

// NeedsInit lists the one-off moves that would run against a ledger that nobody has set up.
func (p *Plan) NeedsInit() (addresses []string) {
	for _, g := range p.Groups {
		for _, m := range g.Moves {
			if m.Once() && !m.Assumed && g.HasChanges() && !p.Clusters[g.Cluster].Ledger.Initialized {
				addresses = append(addresses, g.AddressOfMove(&m))
			}
		}
	}
	return addresses
}
