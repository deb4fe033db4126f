package hcl

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"kplan/internal/lists"
	"kplan/internal/sets"
)

var moduleSchema = &schema{label: requiredLabel, attributes: []string{"source", "for_each"}, required: []string{"source"}, open: true}

// identity is the same for every path to one folder.
func identity(dir string) string {
	dir, _ = filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return dir
}

// readModules reads the folders that a folder's module blocks name, whatever their for_each gives.
func (d *decoder) readModules(f *folder) {
	first := map[string]*hclsyntax.Block{}
	for _, block := range f.blocks["module"] {
		label := block.Labels[0]
		if first[label] != nil {
			d.errorf(header(block), "Duplicate module", "The module %s is also declared at %s. Give one another label.", quote(label), d.pos(header(first[label])))
			continue
		}
		first[label] = block
		if source := block.Body.Attributes["source"]; source != nil {
			f.modules[block] = d.readModule(f, source.Expr)
		}
	}
}

// readModule returns nil for a module that cannot be used.
func (d *decoder) readModule(caller *folder, source hclsyntax.Expression) *folder {
	path, _ := d.sources[source.Range().Filename].exactLiteral(source)
	if path == "" {
		d.errorf(source.Range(), "Invalid module source", `source is a local folder in plain quotes, such as "../modules/service". It cannot be computed.`)
		return nil
	}
	dir := d.env.path(caller.dir, path)
	id := identity(dir)
	if i := slices.IndexFunc(d.reading, func(outer string) bool { return identity(outer) == id }); i >= 0 {
		circle := lists.Map(slices.Concat(d.reading[i:], []string{dir}), filepath.Clean)
		d.errorf(source.Range(), "Module calls itself", "The folders call each other without end: %s. Remove one call.", strings.Join(circle, " -> "))
		return nil
	}
	if f, known := d.folders[id]; known {
		return f
	}
	names, _, err := listFolder(dir)
	if err != nil {
		d.errorf(source.Range(), "Module not found", "%s cannot be read: %s. source is a local folder, and counts from the folder of this file.",
			quote(dir), withoutPath(err))
		return nil
	}
	if !slices.ContainsFunc(names, func(name string) bool { return hasSuffix(name, configSuffix) }) {
		d.errorf(source.Range(), "Module not found", "The folder %s has no .hcl file. Check source.", quote(dir))
		return nil
	}
	f := d.readFolder(dir, names)
	if f != nil {
		d.checkModuleContent(f)
	}
	return f
}

func (d *decoder) checkModuleContent(f *folder) {
	for _, block := range slices.Concat(f.blocks["cluster"], f.blocks["state"]) {
		d.errorf(header(block), "Unsupported block", "A module holds no %s block. Move it to the folder that kplan runs in.", block.Type)
	}
	for _, name := range moduleSchema.attributes {
		if v := f.variables[name]; v != nil {
			d.errorf(header(v.block), "Invalid variable name", "A module block cannot set this variable, as %s is its own attribute. Rename it.", name)
		}
	}
}

// inputs lists the attributes of a module block that set variables.
func inputs(block *hclsyntax.Block) []*hclsyntax.Attribute {
	return slices.DeleteFunc(attributesInOrder(block.Body), func(attr *hclsyntax.Attribute) bool {
		return slices.Contains(moduleSchema.attributes, attr.Name)
	})
}

// checkInputs compares a module block's attributes with the module's variables.
func (s *scope) checkInputs(block *hclsyntax.Block, module *folder) {
	for _, attr := range inputs(block) {
		if module.variables[attr.Name] == nil {
			s.errorf(attr.NameRange, "Unknown module input", "The module in %s has no variable %s.%s", module.dir, quote(attr.Name), module.nearVariables(attr.Name))
		}
	}
	for _, name := range sets.SortedKeys(module.variables) {
		if v := module.variables[name]; block.Body.Attributes[name] == nil && v.block.Body.Attributes["default"] == nil {
			s.errorf(header(block), "Missing module input", "The variable %s, at %s, has no default. Set it in this block.", quote(name), s.pos(header(v.block)))
		}
	}
}

// decodeModule adds the groups of each instance of a module block.
func (s *scope) decodeModule(block *hclsyntax.Block) {
	module := s.modules[block]
	if !s.checkBlock(block, false) || module == nil {
		return
	}
	attrs, origin := inputs(block), "module "+quote(block.Labels[0])
	template := &body{scope: s, block: block}
	template.forEach(func(b *body) {
		inner := &scope{decoder: s.decoder, folder: module, given: map[string]givenValue{}, values: map[symbol]*resolution{}}
		for _, attr := range attrs {
			v, ok := b.rawValue(attr.Name)
			// Like any attribute that is null, this one counts as left out.
			if ok && (!v.IsNull() || module.variables[attr.Name].block.Body.Attributes["default"] == nil) {
				inner.given[attr.Name] = givenValue{input: attr, value: v, origin: origin}
			}
		}
		if b.failed {
			return
		}
		defer func(outer *instance) { s.instance = outer }(s.instance)
		inner.call = &instance{module: block.Labels[0], outer: s.call}
		if b.each != nil {
			inner.call.key, inner.call.value = b.each.key, b.each.value
		}
		s.instance = inner.call
		inner.resolveAll()
		inner.limits = inner.folderLimits().Over(s.limits)
		inner.decodeGroups()
	})
}

// checkModules reports what is wrong in a module whatever its inputs, so also in one with no instance.
func (d *decoder) checkModules() {
	for _, id := range sets.SortedKeys(d.folders) {
		s := &scope{decoder: d, folder: d.folders[id]}
		if s.folder == nil {
			continue
		}
		for _, attr := range s.locals {
			s.check(attr.Expr, false)
		}
		for _, block := range slices.Concat(s.blocks["variable"], s.blocks["limits"], s.blocks["group"], s.blocks["module"]) {
			s.checkBlock(block, false)
		}
	}
}
