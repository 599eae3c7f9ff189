package state

import (
	"encoding/json"
	"slices"
	"time"
)

// The runtime properties that show a Helm release.
const (
	InstallOutputProperty    = "install_output"
	StatusOutputProperty     = "status_output"
	KubernetesStatusProperty = "kubernetes_status"
)

// Release is one Helm release of the inventory.
type Release struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Born is the time of its first install. It is empty between the intent to install and the answer.
	Born string `json:"born,omitempty"`
	// Held is false for a release that is only used.
	Held bool `json:"held,omitempty"`
	// FromContext says that no flag named the namespace.
	FromContext bool `json:"fromContext,omitempty"`
	// Legacy marks one that the Python plugin installed.
	Legacy bool `json:"legacy,omitempty"`
}

// Releases returns the recorded releases; the one that was put last comes last.
func (s *State) Releases() []Release {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.releases)
}

// PutRelease adds or replaces a record.
func (s *State) PutRelease(release Release) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.releases, s.changed = append(s.withoutRelease(release), release), true
}

// DropRelease removes a record and, with the last one, the properties that show a release.
func (s *State) DropRelease(release Release) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.releases, s.changed = s.withoutRelease(release), true; len(s.releases) == 0 {
		for _, name := range []string{InstallOutputProperty, StatusOutputProperty, KubernetesStatusProperty} {
			delete(s.foreign, name)
		}
	}
}

func (s *State) withoutRelease(release Release) []Release {
	return slices.DeleteFunc(s.releases, func(other Release) bool { return other.Namespace == release.Namespace && other.Name == release.Name })
}

// ReadLegacyRelease adds a record for the release that the Python plugin installed.
// It does nothing once there is an inventory.
func (s *State) ReadLegacyRelease() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, property := range []string{InstallOutputProperty, StatusOutputProperty} {
		var output struct {
			Name, Namespace string
			Info            struct {
				FirstDeployed time.Time `json:"first_deployed"`
			}
		}
		if s.hadInventory || json.Unmarshal(s.foreign[property], &output) != nil || output.Name == "" || output.Namespace == "" {
			continue
		}
		release := Release{Namespace: output.Namespace, Name: output.Name, Held: true, FromContext: true, Legacy: true}
		if born := output.Info.FirstDeployed; !born.IsZero() {
			release.Born = born.UTC().Format(time.RFC3339Nano)
		}
		s.releases = []Release{release}
		return
	}
}
