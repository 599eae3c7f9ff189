package git

import (
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/cfy-kube/cfy-kube/internal/fault"
)

const shortestHash = 7

// refNames returns the full names that ref may stand for, in git's own order.
func refNames(ref string) []string {
	switch {
	case ref == "" || ref == "HEAD":
		return []string{"HEAD"}
	case plumbing.IsHash(ref), plumbing.ReferenceName("refs/tags/"+ref).Validate() != nil:
		// A branch named like a commit must not take a pinned commit's place.
		return nil
	case strings.HasPrefix(ref, "refs/"):
		return []string{ref}
	}
	return []string{"refs/tags/" + ref, "refs/heads/" + ref}
}

func mayBeHash(ref string) bool {
	return len(ref) >= shortestHash && strings.Trim(ref, "0123456789abcdefABCDEF") == ""
}

func errNoRef(ref string) error {
	if ref == "" {
		return fault.Permanent(fault.FileNotFound, "the repository is empty or has no default branch; name a branch, tag or commit with ?ref=")
	}
	return fault.Permanent(fault.FileNotFound, "the repository has no branch, tag or commit %q; check ?ref=", ref)
}

// peel follows annotated tags to their commit.
func peel(objects storer.EncodedObjectStorer, hash plumbing.Hash, ref string) (*object.Commit, error) {
	for {
		found, err := object.GetObject(objects, hash)
		if err != nil {
			return nil, err
		}
		switch found := found.(type) {
		case *object.Commit:
			return found, nil
		case *object.Tag:
			hash = found.Target
		default:
			return nil, fault.Permanent(fault.InvalidProperty, "the ref %q names a %s, and no commit", ref, found.Type())
		}
	}
}

// commitByHash finds a commit by its hash, whole or abbreviated.
func commitByHash(objects storer.EncodedObjectStorer, ref string) (*object.Commit, error) {
	if plumbing.IsHash(ref) && objects.HasEncodedObject(plumbing.NewHash(ref)) == nil {
		return peel(objects, plumbing.NewHash(ref), ref)
	}
	if plumbing.IsHash(ref) || !mayBeHash(ref) {
		return nil, errNoRef(ref)
	}
	commits, err := objects.IterEncodedObjects(plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	var match plumbing.Hash
	err = commits.ForEach(func(commit plumbing.EncodedObject) error {
		if hash := commit.Hash(); hash != match && strings.HasPrefix(hash.String(), strings.ToLower(ref)) {
			if !match.IsZero() {
				return fault.Permanent(fault.InvalidProperty, "several commits start with %s; give the whole hash", ref)
			}
			match = hash
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if match.IsZero() {
		return nil, errNoRef(ref)
	}
	return peel(objects, match, ref)
}
