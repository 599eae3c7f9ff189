package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// envelope is the whole of every file. The format is read before the record,
// whose shape it decides.
type envelope[T any] struct {
	Format int `json:"format"`
	Record T   `json:"record"`
}

func readRecord[T any](path string) (T, error) {
	var record T
	data, err := os.ReadFile(path)
	if err != nil {
		return record, fmt.Errorf("read the state: %w", err)
	}
	err = openEnvelope(path, data, &record, func(cause error) error { return damaged(path, cause) })
	return record, err
}

func openEnvelope(place string, data []byte, record any, damaged func(cause error) error) error {
	var file envelope[json.RawMessage]
	if err := json.Unmarshal(data, &file); err != nil {
		return damaged(err)
	}
	if file.Format > Format {
		return tooNew(place, file.Format)
	}
	if file.Format < 1 {
		return damaged(errors.New("it names no format"))
	}
	if err := json.Unmarshal(file.Record, record); err != nil {
		return damaged(err)
	}
	return nil
}

func tooNew(place string, format int) error {
	return fmt.Errorf("%s has state format %d, and this cfy-kube reads up to %d; use a newer cfy-kube", place, format, Format)
}

func damaged(path string, cause error) error {
	return fmt.Errorf("the state file %s is damaged (%w); restore it, or move the deployment's folder away and install again under the same id",
		path, cause)
}

func writeRecord(path string, record any) error {
	data, err := json.Marshal(envelope[any]{Format: Format, Record: record})
	if err == nil {
		err = writeFile(path, append(data, '\n'))
	}
	if err != nil {
		return fmt.Errorf("save the state: %w", err)
	}
	return nil
}

// writeFile replaces a file atomically and durably, with mode 0600.
// renameio would neither build for Windows nor sync the folder.
func writeFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), ".writing-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	return syncFolder(filepath.Dir(path))
}

// makeFolder is os.MkdirAll with mode 0700, made durable.
func makeFolder(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return err
	}
	if err := makeFolder(parent); err != nil {
		return err
	}
	if err := os.Mkdir(path, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(parent)
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" { // It cannot sync a folder.
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
