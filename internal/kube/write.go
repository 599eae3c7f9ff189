package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

// Write says who writes, and how.
type Write struct {
	Manager string
	DryRun  bool
	// Force makes an apply take fields from other managers.
	Force bool
}

// No stored object has this resourceVersion, and the server ignores the field
// when an apply creates. So it turns an apply into "create, or answer 409".
const versionOfNoObject = "1"

// Create applies an object that must not exist yet. If it does, the error
// IsConflict and nothing was written.
func (c *Client) Create(ctx context.Context, ref Ref, object map[string]any, write Write) (*Object, error) {
	write.Force = true
	return c.patch(ctx, "create", ref, types.ApplyYAMLPatchType, withMetadata(object, "resourceVersion", versionOfNoObject), write)
}

// LacksApply reports that the server has no server-side apply for the resource.
func LacksApply(err error) bool { return apierrors.IsUnsupportedMediaType(err) }

// Old servers answer 500 with these words when an apply with a resourceVersion would create a Service.
const versionOnCreate = "resourceVersion should not be set on objects to be created"

// NeedsPost reports a Create that only Post can do on this server.
func NeedsPost(err error) bool {
	return LacksApply(err) || err != nil && strings.Contains(err.Error(), versionOnCreate)
}

// asConflict gives that answer the class that it should have: the version asked for is not there.
func asConflict(err error) error {
	if !strings.Contains(err.Error(), versionOnCreate) {
		return err
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusConflict, Reason: metav1.StatusReasonConflict, Message: versionOnCreate,
	}}
}

// Post is Create without an apply.
func (c *Client) Post(ctx context.Context, ref Ref, object map[string]any, write Write) (*Object, error) {
	what := "create " + ref.String()
	body, err := json.Marshal(object)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidDefinition, "%s: %w", what, err)
	}
	return c.sendForObject(ctx, what, func() *rest.Request {
		request := address(c.rest.Post(), ref.Resource, ref.Namespace, "").SetHeader("Content-Type", "application/json").Body(body)
		setParam(request, "fieldManager", write.Manager)
		if write.DryRun {
			request.Param("dryRun", metav1.DryRunAll)
		}
		return request
	})
}

// CheckNew has the server validate and admit an object as a new one, though its name may be taken.
func (c *Client) CheckNew(ctx context.Context, ref Ref, object map[string]any) error {
	_, err := c.Post(ctx, ref, object, Write{DryRun: true})
	// The name is checked last.
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// Apply applies to the existing object with this UID, and never revives a deleted one.
// For a Service on an old server, that takes a resourceVersion in object too.
func (c *Client) Apply(ctx context.Context, ref Ref, uid types.UID, object map[string]any, write Write) (*Object, error) {
	return c.patch(ctx, "apply", ref, types.ApplyYAMLPatchType, withMetadata(object, "uid", string(uid)), write)
}

// Merge sends a JSON merge patch that holds only while live is the stored version.
func (c *Client) Merge(ctx context.Context, ref Ref, live *Object, patch map[string]any, write Write) (*Object, error) {
	write.Force = false
	return c.patch(ctx, "patch", ref, types.MergePatchType, withMetadata(patch, "resourceVersion", live.GetResourceVersion()), write)
}

func (c *Client) patch(ctx context.Context, verb string, ref Ref, patchType types.PatchType, content map[string]any, write Write) (*Object, error) {
	what := verb + " " + ref.String()
	body, err := json.Marshal(content)
	if err != nil {
		return nil, fault.Permanent(fault.InvalidDefinition, "%s: %w", what, err)
	}
	if patchType == types.ApplyYAMLPatchType {
		body = escapeForYAML(body)
	}
	return c.sendForObject(ctx, what, func() *rest.Request {
		request := address(c.rest.Patch(patchType), ref.Resource, ref.Namespace, ref.Name).
			Param("fieldManager", write.Manager).Body(body)
		if write.DryRun {
			request.Param("dryRun", metav1.DryRunAll)
		}
		if write.Force {
			request.Param("force", "true")
		}
		if patchType == types.ApplyYAMLPatchType {
			// An apply refuses unknown fields anyway. This only spares the server
			// a second parse in search of repeated keys, which a map cannot have.
			request.Param("fieldValidation", metav1.FieldValidationIgnore)
		}
		return request
	})
}

// escapeForYAML escapes the characters that JSON allows raw and YAML refuses or
// folds. The server reads an apply as YAML.
func escapeForYAML(body []byte) []byte {
	escaped := make([]byte, 0, len(body))
	for _, char := range string(body) {
		if char >= 0x7f && char <= 0x9f || char == 0xfeff || char == 0xfffe || char == 0xffff {
			escaped = fmt.Appendf(escaped, `\u%04x`, char)
		} else {
			escaped = append(escaped, string(char)...)
		}
	}
	return escaped
}

func withMetadata(object map[string]any, field, value string) map[string]any {
	metadata := map[string]any{}
	if given, ok := object["metadata"].(map[string]any); ok {
		maps.Copy(metadata, given)
	}
	metadata[field] = value
	extended := map[string]any{}
	maps.Copy(extended, object)
	extended["metadata"] = metadata
	return extended
}

// Deletion holds a user's choices for a delete.
type Deletion struct {
	GracePeriodSeconds *int64
	// Propagation defaults to Background: the server's default for a Job would orphan its Pods.
	Propagation metav1.DeletionPropagation
}

// Delete deletes live, and only that version of it; otherwise the error
// IsConflict. It reports whether the object is known to be gone already.
func (c *Client) Delete(ctx context.Context, ref Ref, live *Object, deletion Deletion) (gone bool, err error) {
	if deletion.Propagation == "" {
		deletion.Propagation = metav1.DeletePropagationBackground
	}
	uid, version := live.GetUID(), live.GetResourceVersion()
	body, err := json.Marshal(metav1.DeleteOptions{
		TypeMeta:           metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions:      &metav1.Preconditions{UID: &uid, ResourceVersion: &version},
		GracePeriodSeconds: deletion.GracePeriodSeconds,
		PropagationPolicy:  &deletion.Propagation,
	})
	if err != nil {
		return false, err
	}
	answer, err := c.sendForObject(ctx, "delete "+ref.String(), func() *rest.Request {
		return address(c.rest.Delete(), ref.Resource, ref.Namespace, ref.Name).
			SetHeader("Content-Type", "application/json").Body(body)
	})
	if IsGone(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	// The server answers with a Status once the object has left storage. For some core
	// kinds it answers with the object, which has a deletionTimestamp if it lives on.
	left := answer.GetKind() == "Status" || answer.GetUID() == uid && answer.GetDeletionTimestamp() == nil
	return left && answer.GetAPIVersion() == "v1", nil
}
