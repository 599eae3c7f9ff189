package charts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// chooseVersion takes the version that is spelled as wanted, or else the highest that meets it as a constraint.
func chooseVersion(offered []string, wanted string, devel bool) (string, error) {
	if wanted != "" && slices.Contains(offered, wanted) {
		return wanted, nil
	}
	if wanted == "" && devel {
		wanted = ">=0.0.0-0"
	}
	wanted = cmp.Or(wanted, "*")
	constraint, err := semver.NewConstraint(wanted)
	if err != nil {
		return "", fault.Permanent(fault.InvalidProperty, "the version %.60q is neither a version nor a constraint such as ^1.2", wanted)
	}
	var versions []*semver.Version
	for _, text := range offered {
		if version, err := semver.NewVersion(text); err == nil {
			versions = append(versions, version)
		}
	}
	slices.SortStableFunc(versions, func(a, b *semver.Version) int { return b.Compare(a) })
	if at := slices.IndexFunc(versions, constraint.Check); at >= 0 {
		return versions[at].Original(), nil
	}
	var newest []string
	for _, version := range versions[:min(len(versions), 5)] {
		newest = append(newest, version.Original())
	}
	return "", fault.Permanent(fault.FileNotFound, "no version meets %q; the newest are: %s", wanted, cmp.Or(strings.Join(newest, ", "), "none"))
}
