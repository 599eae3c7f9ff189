package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cfy-kube/cfy-kube/internal/kube"
)

// The stored form. A record is its envelope, gzipped and cut into parts. The head
// holds the first part, and names the write whose chunks hold the others.
const (
	secretType = "cfy-kube.io/state"
	dataKey    = "part"

	labelDeployment = "state.cfy-kube.io/deployment"
	labelRecord     = "state.cfy-kube.io/record"
	labelChunk      = "state.cfy-kube.io/chunk"

	annotationFormat = "state.cfy-kube.io/format"
	annotationID     = "state.cfy-kube.io/id"
	annotationWrite  = "state.cfy-kube.io/write"
	annotationParts  = "state.cfy-kube.io/parts"
	annotationFence  = "state.cfy-kube.io/fence"
	annotationHolder = "state.cfy-kube.io/holder"

	recordDeployment = "deployment"
	recordInstance   = "instance"
	recordJournal    = "journal"

	// noWrite marks a head that holds no record: not yet, or no longer.
	noWrite = "none"
)

const (
	// partBytes leaves room under the 1 MiB of a Secret.
	partBytes      = 768 << 10
	maxRecordBytes = 128 << 20
	maxParts       = maxRecordBytes/partBytes + 2
	// writeTimeout bounds a write, since an interrupted run saves with no deadline.
	writeTimeout = 5 * time.Minute
)

func vacant(head *kube.Object) bool { return head.GetAnnotations()[annotationWrite] == noWrite }

func newToken() string { return strings.ToLower(rand.Text()[:16]) }

func chunkName(head, write string, part int) string {
	return fmt.Sprintf("%s.%s-%d", head, write, part)
}

// chunksOf names a head's chunks, in order.
func chunksOf(head *kube.Object) (names []string, err error) {
	annotations := head.GetAnnotations()
	parts, err := strconv.Atoi(annotations[annotationParts])
	if err != nil || parts < 1 || parts > maxParts || annotations[annotationWrite] == "" {
		return nil, errors.New("its annotations do not say where the record is")
	}
	for part := 1; part < parts; part++ {
		names = append(names, chunkName(head.GetName(), annotations[annotationWrite], part))
	}
	return names, nil
}

func encodeParts(record any) ([][]byte, error) { return encodeWithin(maxRecordBytes, record) }

func encodeWithin(limit int, record any) ([][]byte, error) {
	data, err := json.Marshal(envelope[any]{Format: Format, Record: record})
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("the record has more than %d MiB; split the node or the deployment", limit>>20)
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, err = writer.Write(data)
	err = errors.Join(err, writer.Close())
	return slices.Collect(slices.Chunk(packed.Bytes(), partBytes)), err
}

// decode joins a record's parts. The checksum of gzip proves that they belong together.
func (s *Secrets) decode(id string, head *kube.Object, found snapshot, record any) error {
	damaged := func(cause error) error { return s.damaged(id, head.GetName(), cause) }
	chunks, err := chunksOf(head)
	if err != nil {
		return damaged(err)
	}
	var parts []io.Reader
	for _, name := range append([]string{head.GetName()}, chunks...) {
		if found[name] == nil {
			return damaged(fmt.Errorf("its chunk %s is missing", name))
		}
		text, _, _ := unstructured.NestedString(found[name].Object, "data", dataKey)
		parts = append(parts, base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	}
	reader, err := gzip.NewReader(io.MultiReader(parts...))
	if err != nil {
		return damaged(err)
	}
	data, err := io.ReadAll(io.LimitReader(reader, maxRecordBytes+1))
	if err != nil {
		return damaged(err)
	}
	if len(data) > maxRecordBytes {
		return damaged(fmt.Errorf("it unpacks to more than %d MiB", maxRecordBytes>>20))
	}
	return openEnvelope(s.secretRef(head.GetName()).String(), data, record, damaged)
}

func (s *Secrets) damaged(id, name string, cause error) error {
	return fmt.Errorf("the state in %s is damaged (%w); restore it, or run `kubectl delete secrets -n %s -l %s=%s` and install again under the same id",
		s.secretRef(name), cause, s.namespace, labelDeployment, labelValue(id))
}

// save writes the chunks, switches the head to them, and then drops the old ones.
func (s *Secrets) save(ctx context.Context, id, kind, name string, record any) error {
	return s.underLock(ctx, id, func(ctx context.Context, held *lease) error {
		parts, err := encodeParts(record)
		if err != nil {
			return err
		}
		head, err := s.head(ctx, id, name)
		if err == nil && head == nil {
			// Born vacant, since only a switch can be fenced off.
			if err = held.renew(ctx); err == nil {
				head, err = s.create(ctx, id, newHead(id, kind, name))
			}
		}
		if err == nil && len(parts) > 1 {
			err = held.renew(ctx)
		}
		write := newToken()
		for part := 1; part < len(parts) && err == nil; part++ {
			_, err = s.create(ctx, id, newChunk(id, kind, chunkName(name, write, part), parts[part]))
		}
		if err == nil {
			err = s.switchHead(ctx, held, head, write, parts)
		}
		if err == nil {
			s.dropChunks(ctx, head)
		}
		return err
	})
}

// switchHead holds only while head is the stored version. That was read before
// the renewal here, and a run that takes the lock after it changes every head.
func (s *Secrets) switchHead(ctx context.Context, held *lease, head *kube.Object, write string, parts [][]byte) error {
	began := time.Now()
	if err := held.renew(ctx); err != nil {
		return err
	}
	ref := s.secretRef(head.GetName())
	_, err := s.client.Merge(ctx, ref, head, map[string]any{
		"metadata": map[string]any{"annotations": map[string]any{annotationWrite: write, annotationParts: strconv.Itoa(len(parts))}},
		"data":     map[string]any{dataKey: base64.StdEncoding.EncodeToString(parts[0])},
	}, asWriter)
	if kube.IsConflict(err) {
		// A write whose answer was lost conflicts with itself when it is repeated.
		if now, _ := s.client.Get(ctx, ref); now != nil && now.GetAnnotations()[annotationWrite] == write {
			err = nil
		}
	}
	if kube.IsConflict(err) || err == nil && time.Since(began) > held.duration/2 {
		if lost := held.renew(ctx); lost != nil {
			return lost
		}
	}
	return err
}

// dropChunks may fail in silence: the record is safe, and the next lock sweeps.
func (s *Secrets) dropChunks(ctx context.Context, former *kube.Object) {
	names, _ := chunksOf(former)
	for _, name := range names {
		if chunk, _ := s.client.Get(ctx, s.secretRef(name)); chunk != nil {
			_ = s.delete(ctx, chunk)
		}
	}
}

func newSecret(id, kind, name string, annotations map[string]string) *kube.Object {
	secret := &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "type": secretType}}
	secret.SetName(name)
	secret.SetLabels(map[string]string{labelDeployment: labelValue(id), labelRecord: kind})
	annotations[annotationFormat] = strconv.Itoa(Format)
	secret.SetAnnotations(annotations)
	return secret
}

func newHead(id, kind, name string) *kube.Object {
	return newSecret(id, kind, name, map[string]string{annotationID: id, annotationWrite: noWrite, annotationParts: "1"})
}

func newChunk(id, kind, name string, part []byte) *kube.Object {
	chunk := newSecret(id, kind, name, map[string]string{})
	labels := chunk.GetLabels()
	labels[labelChunk] = "true"
	chunk.SetLabels(labels)
	chunk.Object["data"] = map[string]any{dataKey: base64.StdEncoding.EncodeToString(part)}
	return chunk
}
