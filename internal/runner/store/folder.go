package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// Folder is the Store on disk. Its value is the path of the state folder:
//
//	deployments/NAME/deployment.json
//	deployments/NAME/instances/NAME.json
//	deployments/NAME/journal.json
//	locks/NAME.lock, locks/NAME.json
type Folder string

// It names our own entries only, since the folder may be one that holds other things.
const gitignore = "# State of cfy-kube. It can hold the values of Secrets.\n/.gitignore\n/deployments/\n/locks/\n"

// Lock takes a lock that the system frees when the process ends, however it ends.
func (f Folder) Lock(_ context.Context, id string, holder Holder) (func(), error) {
	if err := f.prepare(); err != nil {
		return nil, fmt.Errorf("prepare the state folder: %w", err)
	}
	// The lock file is never removed: two runs could then each lock a file of that name.
	base := filepath.Join(string(f), "locks", fileName(id))
	lock := flock.New(base+".lock", flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock deployment %q: %w", id, err)
	}
	if !locked {
		other, _ := readRecord[Holder](base + ".json")
		return nil, &LockedError{ID: id, Holder: other}
	}
	unlock := func() {
		_ = os.Remove(base + ".json")
		_ = lock.Unlock()
	}
	if err := writeRecord(base+".json", holder); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (f Folder) prepare() error {
	if err := makeFolder(filepath.Join(string(f), "locks")); err != nil {
		return err
	}
	path := filepath.Join(string(f), ".gitignore")
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return writeFile(path, []byte(gitignore))
}

// Load reads a deployment. A file that cannot be read is an error: to pass
// over it would orphan what it records.
func (f Folder) Load(_ context.Context, id string) (*Deployment, []Instance, error) {
	// Listed first, because the deployment's file is written before any instance's.
	entries, err := os.ReadDir(f.instances(id))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("read the state: %w", err)
	}
	deployment, err := readRecord[Deployment](f.deploymentFile(id))
	if errors.Is(err, fs.ErrNotExist) && len(entries) == 0 {
		return nil, nil, fmt.Errorf("%w %q in %s", ErrNotFound, id, string(f))
	}
	if err != nil {
		return nil, nil, err
	}
	if deployment.ID != id {
		return nil, nil, damaged(f.deploymentFile(id), fmt.Errorf("it is the record of %q", deployment.ID))
	}
	if deployment.lacksBlueprint() {
		return nil, nil, damaged(f.deploymentFile(id), errors.New("it holds no whole blueprint"))
	}
	var instances []Instance
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" || strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(f.instances(id), entry.Name())
		instance, err := readRecord[Instance](path)
		if err != nil {
			return nil, nil, err
		}
		if path != f.instanceFile(id, instance.ID) {
			return nil, nil, damaged(path, fmt.Errorf("it is the record of %q", instance.ID))
		}
		instances = append(instances, instance)
	}
	return &deployment, instances, nil
}

// SaveDeployment writes deployment.json.
func (f Folder) SaveDeployment(_ context.Context, deployment *Deployment) error {
	if err := makeFolder(f.instances(deployment.ID)); err != nil {
		return fmt.Errorf("save the state: %w", err)
	}
	return writeRecord(f.deploymentFile(deployment.ID), deployment)
}

// SaveInstance writes the instance's own file.
func (f Folder) SaveInstance(_ context.Context, id string, instance Instance) error {
	return writeRecord(f.instanceFile(id, instance.ID), instance)
}

// RemoveInstance removes the instance's file, if it has one.
func (f Folder) RemoveInstance(_ context.Context, id, instanceID string) error {
	if err := os.Remove(f.instanceFile(id, instanceID)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("save the state: %w", err)
	}
	return syncFolder(f.instances(id))
}

// Remove renames the deployment's folder first, so that a kill leaves all of it or none.
func (f Folder) Remove(_ context.Context, id string) error {
	removed := f.deployment(id) + ".removed"
	err := os.RemoveAll(removed)
	if err == nil {
		err = os.Rename(f.deployment(id), removed)
	}
	if err == nil {
		err = errors.Join(syncFolder(filepath.Dir(removed)), os.RemoveAll(removed))
	}
	if err != nil {
		return fmt.Errorf("remove the state: %w", err)
	}
	return nil
}

// List reads each deployment's id from its file.
func (f Folder) List(context.Context) ([]string, error) {
	folder := filepath.Join(string(f), "deployments")
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read the state: %w", err)
	}
	var ids []string
	var problems Unreadable
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		record, err := readRecord[struct {
			ID string `json:"id"`
		}](filepath.Join(folder, entry.Name(), "deployment.json"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			problems = append(problems, err)
		}
		// A kill leaves folders that are half made, or renamed for removal.
		if err == nil && entry.Name() == fileName(record.ID) {
			ids = append(ids, record.ID)
		}
	}
	slices.Sort(ids)
	return ids, problems.orNil()
}

// SaveJournal writes journal.json.
func (f Folder) SaveJournal(_ context.Context, id string, journal json.RawMessage) error {
	if err := writeRecord(f.journalFile(id), journal); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// LoadJournal reads journal.json.
func (f Folder) LoadJournal(_ context.Context, id string) (json.RawMessage, error) {
	journal, err := readRecord[json.RawMessage](f.journalFile(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return journal, err
}

func (f Folder) journalFile(id string) string { return filepath.Join(f.deployment(id), "journal.json") }

func (f Folder) deployment(id string) string {
	return filepath.Join(string(f), "deployments", fileName(id))
}

func (f Folder) deploymentFile(id string) string {
	return filepath.Join(f.deployment(id), "deployment.json")
}

func (f Folder) instances(id string) string { return filepath.Join(f.deployment(id), "instances") }

func (f Folder) instanceFile(id, instanceID string) string {
	return filepath.Join(f.instances(id), fileName(instanceID)+".json")
}

// fileName gives any text a name that is safe on every file system, those that
// ignore case included. The start is for people; the hash keeps names apart.
func fileName(id string) string {
	const readableBytes = 40
	readable := strings.Map(func(char rune) rune {
		if char >= 'a' && char <= 'z' || char >= '0' && char <= '9' || char == '-' {
			return char
		}
		return '_'
	}, strings.ToLower(id))
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s-%x", readable[:min(len(readable), readableBytes)], sum[:8])
}
