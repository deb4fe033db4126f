package view

import (
	"fmt"
	"strings"

	"kplan/internal/lists"
	"kplan/internal/snapshot"
	"kplan/internal/words"
	"kplan/plan"
)

// stanzas puts together the groups whose only changes are the same config changes. Every other group stands alone.
func stanzas(groups []*plan.Group) [][]*plan.Group {
	type likeness struct {
		alone   *plan.Group
		configs string
	}
	return lists.GroupBy(groups, func(g *plan.Group) likeness {
		if len(g.Moves) > 0 {
			return likeness{alone: g}
		}
		return likeness{configs: strings.Join(lists.Map(g.Configs, configLine), "\n")}
	})
}

// namedAlike is how many of the groups with one config change are named, unless all are asked for.
const namedAlike = 100

func (p *Printer) stanza(alike []*plan.Group, large bool) {
	if len(alike) == 1 {
		p.group(alike[0], large)
		return
	}
	for _, c := range alike[0].Configs {
		p.styled(changeStyle, "~ %s", configLine(c))
	}
	names := lists.Map(alike, (*plan.Group).Address)
	if len(names) > namedAlike && !p.Verbose {
		names = append(names[:namedAlike], fmt.Sprintf("and %s more, which -verbose names", words.Number(len(alike)-namedAlike)))
	}
	p.Line(indent+"in %s: %s", words.Count(len(alike), "group"), strings.Join(names, ", "))
}

func configLine(c snapshot.ConfigChange) string {
	return fmt.Sprintf("config %s: %s -> %s", c.Name, configValue(c.Before), configValue(c.After))
}

func configValue(value *string) string {
	if value == nil {
		return "(default)"
	}
	return fmt.Sprintf("%q", *value)
}
