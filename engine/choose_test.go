package engine

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kplan/internal/addrs"
	"kplan/internal/snapshot"
)

func TestChoose(t *testing.T) {
	home, old := newLab(t), newLab(t)
	home.commit("orders", 1, "pay-a", "pay-b", "pay*", "other", "x:y")
	old.commit("orders", 1, "pay-old")
	ws := open(t, folder(t, home.block("")+old.block("old")))
	// One workspace serves every case, so that none may leave it turned to another cluster.
	for _, c := range []struct{ given, want string }{
		{"old:pay-*", "[old:pay-old]"},
		{"", "[other pay* pay-a pay-b x:y]"},
		{"pay-? other pay-a", "[other pay-a pay-b]"},
		{"pay*", "[pay*]"},
		{"x:y", "[x:y]"},
		{"pay-old", `no group "pay-old"`},
		{":other", `no group ":other"`},
		{"none*", "matches none of the 5 groups"},
		{"other old:pay-old", "one cluster at a time"},
	} {
		var patterns []addrs.Pattern
		for word := range strings.FieldsSeq(c.given) {
			patterns = append(patterns, addrs.Pattern(word))
		}
		var groups []*snapshot.Group
		chosen, err := choose(t.Context(), ws, patterns, wholeList)
		if err == nil {
			groups, err = chosen.read(t.Context(), snapshot.Lookups{})
		}
		var addresses []string
		for _, g := range groups {
			addresses = append(addresses, chosen.id(g.Name).Address())
		}
		if got := fmt.Sprint(addresses, err); !strings.Contains(got, c.want) {
			t.Errorf("%q gives %s, want %s", c.given, got, c.want)
		}
	}
}

func TestAGlobMovesOnlyWhatHasCommitsAndNamesTheRest(t *testing.T) {
	l := newLab(t)
	l.commit("orders", 50, "a-both", "a-orders")
	l.commit("audit", 50, "a-both", "a-audit", "named")
	r := resetTo(t, "10", "a-*", "named")
	r.Reset.Topics = []string{"orders"}
	result, err := Reset(t.Context(), open(t, folder(t, l.block(""))), r, unattended())
	check(t, err)
	for group, want := range map[string]int64{"a-both": 10, "a-orders": 10, "a-audit": addrs.None, "named": 10} {
		l.expect(group, "orders", want)
	}
	l.expect("a-both", "audit", 50)
	if warnings := fmt.Sprintf("%+v", result.Plan.Warnings[0]); !strings.Contains(warnings, "is left out: a-audit.") {
		t.Errorf("the warning is %s", warnings)
	}
}

func TestAnIncompleteListOfGroupsIsAnError(t *testing.T) {
	l := newLab(t)
	l.commit("orders", 50, "listed", "missed")
	l.fake.ControlKey(kmsg.ListGroups.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		l.fake.KeepControl()
		resp := req.ResponseKind().(*kmsg.ListGroupsResponse)
		resp.ErrorCode, resp.Groups = kerr.UnknownServerError.Code, []kmsg.ListGroupsResponseGroup{{Group: "listed"}}
		return resp, nil, true
	})
	ws, all := open(t, folder(t, l.block("")+`group "listed" {}`)), []addrs.Pattern{"*"}
	errs := map[string]error{}
	_, errs["export"] = Export(t.Context(), ws, nil, nil)
	_, errs["import"] = Import(t.Context(), ws, nil, t.TempDir())
	_, errs["reset"] = Reset(t.Context(), ws, resetTo(t, "10"), unattended())
	_, errs["delete"] = Delete(t.Context(), ws, DeleteOptions{Groups: all}, unattended())
	_, errs["check"] = Check(t.Context(), ws, PlanOptions{}, all)
	for command, err := range errs {
		if !strings.Contains(fmt.Sprint(err), "incomplete") {
			t.Errorf("%s gives %v", command, err)
		}
	}
	l.expect("listed", "orders", 50)
}

func TestUndoSaysThatItLeavesACluster(t *testing.T) {
	home, old := newLab(t), newLab(t)
	home.commit("orders", 50, "billing")
	old.commit("orders", 50, "billing")
	s := folder(t, home.block("")+old.block("old")+rewind+strings.Replace(rewind, "{\n", "{\n  cluster = \"old\"\n", 1))
	applied, err := Apply(t.Context(), initialized(t, s), unattended())
	check(t, err)
	s.Cluster = "old"
	undone, err := Undo(t.Context(), open(t, s), UndoOptions{Run: applied.Report.Run}, unattended())
	check(t, err)
	if !hasCode(undone.Plan.Warnings, "part_of_the_run_is_left_out") {
		t.Errorf("the warnings are %+v", undone.Plan.Warnings)
	}
	home.expect("billing", "orders", 40)
	old.expect("billing", "orders", 50)
}
