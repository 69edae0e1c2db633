package fields

// Marshalers says by which methods a type crosses, in place of its fields. In each
// direction JSON prevails.
type Marshalers struct{ ToJSON, FromJSON, ToText, FromText bool }

// A Method describes a marshaler's method, which returns an error last.
type Method struct {
	Name string
	// Coder is the type in encoding/json/jsontext that its parameter points to. That
	// package is not in every Go release, so it is known by name. Without one, the
	// method returns bytes, or if Takes is set it takes them.
	Coder string
	Takes bool
}

// CoderPath is the package of a Method's Coder.
const CoderPath = "encoding/json/jsontext"

// MarshalersOf returns those of the type that has the package path and the name, if
// any. has reports whether a pointer to the type has a method.
func MarshalersOf(path, name string, has func(Method) bool) Marshalers {
	m := Marshalers{ToText: has(Method{Name: "MarshalText"}), FromText: has(Method{Name: "UnmarshalText", Takes: true})}
	if path == "time" && name == "Time" || path == "log/slog" && name == "Level" {
		return m // their JSON is a string of their text, so it would be a detour
	}
	m.ToJSON = has(Method{Name: "MarshalJSON"}) || has(Method{Name: "MarshalJSONTo", Coder: "Encoder"})
	m.FromJSON = has(Method{Name: "UnmarshalJSON", Takes: true}) || has(Method{Name: "UnmarshalJSONFrom", Coder: "Decoder"})
	return m
}
