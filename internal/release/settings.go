package release

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// Settings are the helm flags that concern neither the chart's source nor its values.
type Settings struct {
	Namespace, Description string
	Timeout                time.Duration
	HistoryMax             int
	Labels                 map[string]string
	Cascade                metav1.DeletionPropagation

	CreateNamespace, Wait, WaitForJobs, NoHooks, SkipCRDs, Replace, KeepHistory, AdoptObjects bool
	ReuseValues, ResetThenReuseValues, SkipSchemaValidation, SubchartNotes, EnableDNS         bool
	// RollBack undoes a failed upgrade, and UndoInstall a failed install.
	RollBack, UndoInstall bool
}

// DefaultSettings waits, and rolls a failed upgrade back.
func DefaultSettings(timeout time.Duration) Settings {
	return Settings{Timeout: timeout, HistoryMax: 10, Wait: true, RollBack: true, Labels: map[string]string{}}
}

func (s *Settings) switches() map[string]*bool {
	// These ask for what is always done, or steer only the helm program's output.
	idle := new(bool)
	return map[string]*bool{
		"create-namespace": &s.CreateNamespace, "wait": &s.Wait, "wait-for-jobs": &s.WaitForJobs, "no-hooks": &s.NoHooks,
		"skip-crds": &s.SkipCRDs, "force": &s.Replace, "force-replace": &s.Replace, "keep-history": &s.KeepHistory,
		"take-ownership": &s.AdoptObjects, "reuse-values": &s.ReuseValues, "reset-then-reuse-values": &s.ResetThenReuseValues,
		"skip-schema-validation": &s.SkipSchemaValidation, "render-subchart-notes": &s.SubchartNotes, "enable-dns": &s.EnableDNS,
		"atomic": &s.RollBack, "rollback-on-failure": &s.RollBack,
		"install": idle, "replace": idle, "reset-values": idle, "force-conflicts": idle, "cleanup-on-fail": idle,
		"ignore-not-found": idle, "disable-openapi-validation": idle, "debug": idle, "hide-notes": idle,
	}
}

// SettingsFlags lists the flags that Settings.TakeFlag takes.
func SettingsFlags() []string {
	return append(slices.Sorted(maps.Keys(new(Settings).switches())), "namespace", "description", "timeout", "history-max", "labels", "cascade")
}

// TakeFlag takes a helm flag if it is one of SettingsFlags. The last of two equal flags wins.
func (s *Settings) TakeFlag(name, value string) (taken bool, err error) {
	if name == "wait" && slices.Contains([]string{"watcher", "legacy", "hookOnly"}, value) {
		value = strconv.FormatBool(value != "hookOnly")
	}
	if into, isSwitch := s.switches()[name]; isSwitch {
		err = takeSwitch(into, name, value)
		if into == &s.RollBack {
			s.UndoInstall = s.RollBack
		}
		return true, err
	}
	switch name {
	case "namespace":
		if validation.IsDNS1123Label(value) != nil {
			return true, badFlag(name, "the name of a namespace: lower-case letters, digits and '-'")
		}
		s.Namespace = value
	case "description":
		return true, takeText(&s.Description, name, value)
	case "timeout":
		timeout, err := time.ParseDuration(value)
		if err != nil {
			timeout, err = time.ParseDuration(value + "s")
		}
		if err != nil || timeout <= 0 {
			return true, badFlag(name, "a positive duration, such as 90s or 5m")
		}
		s.Timeout = timeout
	case "history-max":
		count, err := strconv.Atoi(value)
		if err != nil || count < 0 {
			return true, badFlag(name, "a number of revisions, or 0 for no limit")
		}
		s.HistoryMax = count
	case "cascade":
		policies := map[string]metav1.DeletionPropagation{
			"background": metav1.DeletePropagationBackground, "foreground": metav1.DeletePropagationForeground, "orphan": metav1.DeletePropagationOrphan,
		}
		if s.Cascade = policies[value]; s.Cascade == "" {
			return true, badFlag(name, "background, foreground or orphan")
		}
	case "labels":
		return true, s.takeLabels(value)
	case "kubeconfig", "kube-token", "kube-apiserver", "kube-context", "kube-ca-file":
		return true, fault.Permanent(fault.InvalidProperty, "the flag %s is reserved; name the cluster in client_config", name)
	default:
		return false, nil
	}
	return true, nil
}

// IsSystemLabel reports a label that Helm's storage sets on a revision.
func IsSystemLabel(name string) bool {
	return slices.Contains([]string{"name", "owner", "status", "version", "createdAt", "modifiedAt"}, name)
}

func (s *Settings) takeLabels(text string) error {
	for pair := range strings.SplitSeq(text, ",") {
		name, value, whole := strings.Cut(pair, "=")
		if !whole || validation.IsQualifiedName(name) != nil || validation.IsValidLabelValue(value) != nil || IsSystemLabel(name) || strings.HasPrefix(name, labelPrefix) {
			return badFlag("labels", "labels as a=b,c=d, other than Helm's own and those under "+labelPrefix)
		}
		s.Labels[name] = value
	}
	return nil
}

func badFlag(name, wanted string) error {
	return fault.Permanent(fault.InvalidProperty, "the flag %s takes %s", name, wanted)
}
