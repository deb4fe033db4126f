package plan

import "kplan/internal/diag"

// Checked is what `kplan check` found.
type Checked struct {
	Clusters []Reached
	// Findings are the expectations that do not hold and the changes that are pending.
	Findings diag.Diagnostics
	// Warnings are worth knowing, but are not drift.
	Warnings diag.Diagnostics
	// Errors kept some groups from being checked.
	Errors     diag.Diagnostics
	Unverified []Unverified
	Groups     int
}
