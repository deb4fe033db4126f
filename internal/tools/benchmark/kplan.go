package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The functions here return an entry for one of kplan's commands on the staged workload.

// A printCheck judges what one command printed.
type printCheck func(output string) error

func (c printCheck) first(_ context.Context, outputs []string) error { return c(outputs[0]) }

// reading is an entry that starts from the seeded commits, and is judged by what it prints.
func (p *project) reading(check printCheck, args ...string) entry {
	return entry{
		label: "kplan " + strings.Join(args, " "),
		prepare: func(ctx context.Context, bootstrap string) (job, error) {
			err := errors.Join(p.lab.restore(ctx), p.open(ctx))
			return p.job(bootstrap, args...), err
		},
		check: check.first,
	}
}

// rewinding is an entry that starts from the seeded commits, and must leave them at the project's target.
func (p *project) rewinding(args ...string) entry {
	p.rewound = true
	return entry{
		label: "kplan " + args[0],
		prepare: func(ctx context.Context, bootstrap string) (job, error) {
			err := errors.Join(p.lab.readyToMove(ctx), p.renew(ctx))
			return p.job(bootstrap, args...), err
		},
		check: func(ctx context.Context, _ []string) error { return p.lab.verifyCommits(ctx, p.workload, p.target()) },
	}
}

// readyToMove restores the commits for a run that will change them.
func (l *lab) readyToMove(ctx context.Context) error {
	err := l.restore(ctx)
	l.pristine = false
	return err
}

// rewindUntimed runs a command that moves every group to the project's target, and returns the run's id.
func (p *project) rewindUntimed(ctx context.Context, args ...string) (string, error) {
	if err := errors.Join(p.lab.readyToMove(ctx), p.renew(ctx)); err != nil {
		return "", err
	}
	output, err := p.run(ctx, append(args, "-json")...)
	if err != nil {
		return "", err
	}
	document, err := parseDocument(output)
	return document.Run, err
}

var (
	applyArguments = []string{"apply", "-auto-approve"}
	resetArguments = []string{"reset", "-all-groups", "-to", "earliest", "-auto-approve"}
)

func (l *lab) planJSON(s style) entry { return l.newProject(l.staged, s).planJSON() }

func (p *project) planJSON() entry { return p.reading(p.listsChanges, "plan", "-json") }

func (l *lab) planText() entry {
	p := l.newProject(l.staged, literal)
	return p.reading(p.totalsReplay, "plan")
}

func (l *lab) apply(s style) entry { return l.newProject(l.staged, s).rewinding(applyArguments...) }

func (l *lab) reset() entry { return l.newProject(l.staged, noGroups).rewinding(resetArguments...) }

func (l *lab) status() entry {
	return l.newProject(l.staged, noGroups).reading(l.staged.totalsLags, "status")
}

func (l *lab) statusJSON() entry {
	return l.newProject(l.staged, noGroups).reading(l.staged.listsLags, "status", "-json")
}

func (l *lab) importGroups() entry {
	return l.newProject(l.staged, noGroups).reading(l.staged.declaresGroups, "import")
}

func (l *lab) export() entry {
	return l.newProject(l.staged, noGroups).reading(l.staged.listsCommits, "export", "-all-groups")
}

func (l *lab) undo() entry {
	p := l.newProject(l.staged, noGroups)
	return entry{
		label: "kplan undo",
		prepare: func(ctx context.Context, bootstrap string) (job, error) {
			run, err := p.rewindUntimed(ctx, resetArguments...)
			if err == nil {
				err = l.verifyCommits(ctx, p.workload, earliest)
			}
			return p.job(bootstrap, "undo", "-auto-approve", run), err
		},
		check: func(ctx context.Context, _ []string) error {
			err := l.verifyCommits(ctx, p.workload, p.workload.seeded)
			l.pristine = err == nil
			return err
		},
	}
}

// A past is a project that has been rewound once, on first use.
type past struct {
	*project
	id string
}

// entry returns a command that looks back on the run, and takes the run's id if withID is set.
func (p *past) entry(check printCheck, withID bool, args ...string) entry {
	return entry{
		label: "kplan " + args[0],
		prepare: func(ctx context.Context, bootstrap string) (j job, err error) {
			if p.id == "" {
				rewind := applyArguments
				if p.style == noGroups {
					rewind = resetArguments
				}
				p.id, err = p.rewindUntimed(ctx, rewind...)
			}
			j = p.job(bootstrap, args...)
			if withID {
				j.Commands[0] = append(j.Commands[0], p.id)
			}
			return j, err
		},
		check: check.first,
	}
}

// check times the nightly case, in which every reset has run and nothing is found.
func (l *lab) check() entry {
	p := &past{project: l.newProject(l.staged, literal)}
	return p.entry(saysOK, false, "check", "-json")
}

func (l *lab) history() entry {
	p := &past{project: l.newProject(l.staged, noGroups)}
	return p.entry(func(output string) error { return contains(output, p.id) }, false, "history")
}

func (l *lab) historyOfRun() entry {
	p := &past{project: l.newProject(l.staged, noGroups)}
	return p.entry(p.listsChanges, true, "history", "-json")
}

// offline is an entry that needs no cluster. Each run starts with tidy, which may be nil.
func (p *project) offline(tidy func() error, check printCheck, args ...string) entry {
	return entry{
		label:   "kplan " + args[0],
		offline: true,
		prepare: func(ctx context.Context, _ string) (job, error) {
			err := p.open(ctx)
			if err == nil && tidy != nil {
				err = tidy()
			}
			return p.job("", args...), err
		},
		check: check.first,
	}
}

func (l *lab) validate(s style) entry {
	return l.newProject(l.staged, s).offline(nil, saysValid, "validate", "-json")
}

func (l *lab) format() entry {
	p := l.newProject(l.staged, literal)
	unindent := func() error { return p.write(strings.ReplaceAll(p.text(), "  ", "")) }
	return p.offline(unindent, func(string) error {
		text, err := os.ReadFile(p.file())
		if err == nil && string(text) != p.text() {
			return errors.New("the file did not get its indentation back")
		}
		return err
	}, "fmt")
}

func (l *lab) render() entry {
	const folder = "rendered"
	p := l.newProject(l.staged, clients)
	empty := func() error { return os.RemoveAll(filepath.Join(p.dir, folder)) }
	return p.offline(empty, func(string) error {
		for _, group := range p.workload.groupNames() {
			text, err := os.ReadFile(filepath.Join(p.dir, folder, group+".properties"))
			if err == nil {
				err = contains(string(text), fmt.Sprintf("group.id=%s\n", group))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, "render", "-bootstrap-server", l.cluster.DirectAddr(), "-out-dir", folder)
}
