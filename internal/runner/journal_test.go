package runner

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/blueprint"
	"github.com/cfy-kube/cfy-kube/internal/runner/store"
)

func (s *scripted) journal() (*Journal, error) {
	s.t.Helper()
	d, err := s.open(s.t.Context(), shop)
	require.NoError(s.t, err)
	return d.loadJournal(s.t.Context())
}

// journalled returns "workflow outcome", and then "node outcome operation:outcome..." for each instance.
func (s *scripted) journalled() []string {
	s.t.Helper()
	journal, err := s.journal()
	require.NoError(s.t, err)
	lines := []string{fmt.Sprint(journal.Workflow, " ", journal.Outcome)}
	for _, entry := range journal.Instances {
		line := fmt.Sprint(entry.NodeID, " ", entry.Outcome)
		for _, operation := range entry.Operations {
			require.WithinRange(s.t, operation.Start, journal.Start, operation.End)
			line += fmt.Sprint(" ", operation.Name, ":", operation.Outcome)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestJournalHoldsTheLastWorkflowThatChanges(t *testing.T) {
	t.Parallel()
	s, ctx := newScripted(t), t.Context()
	stubborn := node("a", lifecycle(answers("delete", "Forbidden")))
	require.Error(t, s.install(shop, stubborn, node("b", after("a"), lifecycle(answers("create", "Forbidden"))), node("c", after("b"))))
	require.Equal(t, []string{"install failed", "a succeeded create:succeeded", "b failed create:failed", "c skipped"}, s.journalled())

	_, err := s.UpdateResourceDefinition(ctx, shop, "a", "{}")
	require.NoError(t, err)
	_, err = s.Overview(ctx, shop)
	require.NoError(t, err)
	require.Equal(t, []string{"update_resource_definition succeeded", "a succeeded update_resource_definition:succeeded"}, s.journalled())

	require.NoError(t, s.install(shop, stubborn, node("b", after("a")), node("c", after("b"))))
	_, err = s.Heal(ctx, shop)
	require.NoError(t, err)
	require.Equal(t, []string{"heal succeeded", "a succeeded heal:succeeded"}, s.journalled()[:2])
	_, err = s.Update(ctx, shop, UpdateOptions{})
	require.NoError(t, err)
	require.Equal(t, []string{"update succeeded", "a succeeded update:succeeded"}, s.journalled()[:2])
	_, err = s.Uninstall(ctx, shop, false)
	require.Error(t, err)
	require.Equal(t, []string{"uninstall failed", "c succeeded delete:succeeded", "b succeeded delete:succeeded", "a failed delete:failed"}, s.journalled())
}

type onRetry func()

func (do onRetry) Report(event Event) {
	if event.Kind == EventRetry {
		do()
	}
}

func TestJournalOfAnInterruptedRun(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	s.Reporter = onRetry(func() {})
	require.Error(t, s.install(shop, node("a", lifecycle(answers("create", "retry, Forbidden")))))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	var meanwhile json.RawMessage
	s.Reporter = onRetry(func() {
		meanwhile, _ = s.Store.LoadJournal(ctx, shop.DeploymentID)
		interrupt()
	})
	_, err := s.Install(ctx, shop, InstallOptions{})
	require.Error(t, err)
	require.Contains(t, string(meanwhile), `"outcome":"unfinished"`, "a kill would leave this")
	require.Equal(t, []string{"install interrupted", "a interrupted create:interrupted"}, s.journalled())
}

// The scripted plugin repeats each answer in its message.
func TestJournalIsStoredWithoutSecrets(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	kubeconfig := base64.StdEncoding.EncodeToString([]byte("users: [{name: admin, user: {token: inner-hidden}}]"))
	request := Request{DeploymentID: shop.DeploymentID, Secrets: map[string]string{"word": "given-hidden"}}
	require.NoError(t, s.install(request, node("a", lifecycle(answers("create", "{get_secret: word}, inner-hidden, key-hidden, done")),
		`properties: {client_config: {configuration: {api_options: {api_key: key-hidden}, file_content: `+kubeconfig+`}}}`)))
	stored, err := s.Store.LoadJournal(t.Context(), shop.DeploymentID)
	require.NoError(t, err)
	for number := range 3 {
		require.Contains(t, string(stored), fmt.Sprintf("answer %d is ***", number))
	}
	require.NotContains(t, string(stored), "-hidden")
}

func TestJournalLogIsBounded(t *testing.T) {
	t.Parallel()
	notes, subject := &recorder{positions: map[string]int{}, last: map[string]string{}}, &instance{id: "a", node: &blueprint.Node{}}
	for i := range 2 * (journalLines + 4) {
		notes.event(subject, EventLog, fmt.Sprint(i/2))
	}
	hidden := &concealer{}
	hidden.Add(strings.Repeat("s", 50))
	notes.event(subject, EventLog, strings.Repeat("é", journalLineBytes/2-10)+strings.Repeat("s", 50)+strings.Repeat("é", 50))
	notes.journal.clean(hidden)
	require.Len(t, notes.journal.Log, journalLines)
	require.Equal(t, 5, notes.journal.Dropped)
	require.Equal(t, strings.Repeat("é", journalLineBytes/2-10)+"***ééééééé…", notes.journal.Log[journalLines-1].Message)
}

type journalRefused struct{ store.Store }

func (journalRefused) SaveJournal(context.Context, string, json.RawMessage) error {
	return errors.New("the disk is full")
}

func TestJournalNeverFailsAWorkflow(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	s.Store = journalRefused{s.Store}
	require.NoError(t, s.install(shop, node("a")))
	overview, err := s.Overview(t.Context(), shop)
	require.NoError(t, err)
	require.Nil(t, overview.Journal)
}

// The fixture stands for users' journals, so it is never written again.
func TestJournalVersionOneOpensWhole(t *testing.T) {
	t.Parallel()
	s := newScripted(t)
	require.NoError(t, s.install(shop, node("a")))
	fixture, err := os.ReadFile("testdata/journal1.json")
	require.NoError(t, err)
	require.NoError(t, s.Store.SaveJournal(t.Context(), shop.DeploymentID, fixture))
	journal, err := s.journal()
	require.NoError(t, err)
	read, err := json.Marshal(journal)
	require.NoError(t, err)
	require.JSONEq(t, string(fixture), string(read))

	for stored, warning := range map[string]string{`{"version":2,"log":1}`: "use a newer cfy-kube", `[]`: "damaged"} {
		require.NoError(t, s.Store.SaveJournal(t.Context(), shop.DeploymentID, json.RawMessage(stored)))
		overview, err := s.Overview(t.Context(), shop)
		require.NoError(t, err)
		require.Contains(t, overview.Warnings[0], warning)
	}
}
