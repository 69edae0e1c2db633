package bridgecatalog

// use records that n, which can cross in the directions d, does so.
func use(n *Type, d Direction) {
	for way := range (d &^ n.Used).ways() {
		n.Used |= way
		if rule := n.For(way); rule != n {
			use(rule, way)
			continue
		}
		for _, s := range (passage{n, way}).steps() {
			use(s.node, s.way)
		}
		if n.Class != nil {
			useClass(n.Class)
		}
		if n.Kind == Object && n.Class.catalog.directions(n.Class.Value).Has(FromLua) {
			n.Elem = n.Class.Value
			use(n.Elem, FromLua)
		}
		if n.Kind == ObjectValue && way == FromLua {
			for _, f := range n.Fields {
				use(f.Type, FromLua)
			}
		}
	}
}

func useSignature(s *Signature, d Direction) {
	for way := range d.ways() {
		for _, step := range s.steps(way) {
			use(step.node, step.way)
		}
	}
}

func useClass(class *Class) {
	if class.used {
		return
	}
	class.used = true
	class.fill()
	use(class.Pointer, Both)
	for _, f := range class.Fields {
		use(f.Type, ToLua)
		if !f.ReadOnly {
			use(f.Type, FromLua)
		}
	}
	for _, m := range class.Methods {
		useSignature(m.Signature, FromLua)
	}
}
