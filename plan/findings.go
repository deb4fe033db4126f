package plan

import (
	"kplan/internal/addrs"
	"kplan/internal/desired"
	"kplan/internal/diag"
)

// report collects the findings about one group.
type report struct {
	id               addrs.GroupID
	errors, warnings diag.Diagnostics
	// fromFlags says that the reader of the findings gave a command, and has no file to edit.
	fromFlags bool
}

func reportOn(want *desired.Group) report {
	return report{id: want.GroupID, fromFlags: want.Pos.File == ""}
}

func (r *report) fail(pos diag.Pos, summary, detail string, args ...any) {
	r.errors = append(r.errors, diag.Errorf(pos, summary, detail, args...).About(r.id.Address()))
}

func (r *report) warn(pos diag.Pos, summary, detail string, args ...any) {
	r.warnings = append(r.warnings, diag.Warningf(pos, summary, detail, args...).About(r.id.Address()))
}

// drift warns of an expectation that does not hold.
func (r *report) drift(pos diag.Pos, summary, detail string, args ...any) {
	r.warn(pos, summary, detail, args...)
	r.warnings[len(r.warnings)-1].Drift = true
}

// remedy chooses the advice that the reader can follow.
func (r *report) remedy(inFiles, byFlag string) string {
	if r.fromFlags {
		return byFlag
	}
	return inFiles
}
