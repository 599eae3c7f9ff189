package state

import "encoding/json"

// gitSourcesProperty is public, decides nothing, and goes with the last object.
const gitSourcesProperty = "git_sources"

// GitSource is the commit that one git address stood for.
type GitSource struct {
	Address string `json:"address"`
	Ref     string `json:"ref"`
	Commit  string `json:"commit"`
}

// SetGitSources publishes the commits that the objects were written from.
func (s *State) SetGitSources(sources []GitSource) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(sources) > 0 {
		s.foreign[gitSourcesProperty], _ = json.Marshal(sources) // Strings always encode.
		s.changed = true
	} else if _, published := s.foreign[gitSourcesProperty]; published {
		delete(s.foreign, gitSourcesProperty)
		s.changed = true
	}
}
