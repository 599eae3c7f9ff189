package release

import "slices"

// Values lists the sources of a release's values. Each field beats those above it, and each item those before it.
type Values struct {
	// Files are paths in the blueprint, or URLs.
	Files []string
	Maps  []map[string]any
	// Settings and Flags are applied in the order of helm's command line: see SetFlags.
	Settings []Setting
	Flags    []SetFlag
	// Secret, if set, is told the credentials in a file's URL.
	Secret func(values ...string)
}

// Setting is one entry of set_values.
type Setting struct {
	// Property names the entry in errors.
	Property string
	// Name is a path as helm's --set takes it.
	Name  string
	Value any
}

// SetFlag is one of SetFlags, with its text in helm's own syntax.
type SetFlag struct{ Name, Text string }

// SetFlags lists the flags that set single values, weakest first. set_values comes right after set.
func SetFlags() []string { return []string{"set-json", "set", "set-string", "set-file", "set-literal"} }

// ValuesFlags lists the flags that Values.TakeFlag takes.
func ValuesFlags() []string { return append([]string{"values"}, SetFlags()...) }

// TakeFlag takes a helm flag if it concerns values. Each may be given many times.
func (v *Values) TakeFlag(name, value string) (taken bool, err error) {
	if !slices.Contains(ValuesFlags(), name) {
		return false, nil
	}
	var text string
	if err := takeText(&text, name, value); err != nil {
		return true, err
	}
	if name == "values" {
		v.AddFile(text)
	} else {
		v.Flags = append(v.Flags, SetFlag{Name: name, Text: text})
	}
	return true, nil
}

// AddFile adds a path or URL to Files.
func (v *Values) AddFile(location string) {
	Access{Secret: v.Secret}.HideURL(location)
	v.Files = append(v.Files, location)
}
