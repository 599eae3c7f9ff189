package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/source"
)

// session is one conversation with git-upload-pack. It ends with its context.
type session interface {
	AdvertisedReferencesContext(ctx context.Context) (*packp.AdvRefs, error)
	UploadPack(ctx context.Context, request *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
}

func (c client) remoteCommit(ctx context.Context, location *url.URL, request source.GitRequest) (*object.Commit, error) {
	open, traffic := openHTTP, &meter{limit: c.maxDownload}
	if location.Scheme == "ssh" {
		open = openSSH
	}
	server, err := open(ctx, location, request, traffic)
	if err != nil {
		return nil, err
	}
	offer, err := server.AdvertisedReferencesContext(ctx)
	if err != nil {
		return nil, cmp.Or(traffic.err, classify(err, request.Ref))
	}
	wish, tip, err := choose(offer, request.Ref)
	if err != nil {
		return nil, err
	}
	pack, err := receive(ctx, server, wish)
	if err != nil {
		return nil, cmp.Or(traffic.err, classify(err, request.Ref))
	}
	if err := c.checkUnpackedSize(ctx, pack); err != nil {
		return nil, classify(err, request.Ref)
	}
	objects := memory.NewStorage()
	if err := packfile.UpdateObjectStorage(objects, bytes.NewReader(pack)); err != nil {
		return nil, err
	}
	if tip.IsZero() {
		return commitByHash(objects, request.Ref)
	}
	return peel(objects, tip, request.Ref)
}

// choose asks for one commit if the server allows it. Otherwise tip is zero,
// and the request is for the history of every branch and tag.
func choose(offer *packp.AdvRefs, ref string) (wish *packp.UploadPackRequest, tip plumbing.Hash, err error) {
	wish = packp.NewUploadPackRequestFromCapabilities(offer.Capabilities)
	wish.Capabilities.Delete(capability.ThinPack)
	if tip = findTip(offer, ref); !tip.IsZero() {
		wish.Wants = []plumbing.Hash{tip}
		if offer.Capabilities.Supports(capability.Shallow) {
			wish.Depth = packp.DepthCommits(1)
			err = wish.Capabilities.Set(capability.Shallow)
		}
		return wish, tip, err
	}
	for name, hash := range offer.References {
		if strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/") {
			wish.Wants = append(wish.Wants, hash)
		}
	}
	if !mayBeHash(ref) || len(wish.Wants) == 0 {
		return nil, tip, errNoRef(ref)
	}
	return wish, tip, nil
}

func findTip(offer *packp.AdvRefs, ref string) plumbing.Hash {
	for _, name := range refNames(ref) {
		if name == "HEAD" && offer.Head != nil {
			return *offer.Head
		}
		if hash, found := offer.References[name]; found {
			return hash
		}
	}
	if !plumbing.IsHash(ref) {
		return plumbing.ZeroHash
	}
	wanted := plumbing.NewHash(ref)
	for _, hash := range offer.References {
		if hash == wanted {
			return wanted
		}
	}
	if offer.Capabilities.Supports(capability.AllowReachableSHA1InWant) {
		return wanted
	}
	return plumbing.ZeroHash
}

func receive(ctx context.Context, server session, wish *packp.UploadPackRequest) ([]byte, error) {
	response, err := server.UploadPack(ctx, wish)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Close() }()
	switch {
	case wish.Capabilities.Supports(capability.Sideband64k):
		return io.ReadAll(sideband.NewDemuxer(sideband.Sideband64k, response))
	case wish.Capabilities.Supports(capability.Sideband):
		return io.ReadAll(sideband.NewDemuxer(sideband.Sideband, response))
	}
	return io.ReadAll(response)
}

// classify quotes nothing that a server sent, since it may repeat a credential.
func classify(err error, ref string) error {
	if class, ok := errors.AsType[*fault.Error](err); ok {
		return class
	}
	// go-git's wrapper has no Unwrap.
	if wrapper, ok := errors.AsType[*plumbing.UnexpectedError](err); ok {
		return classify(wrapper.Err, ref)
	}
	_, refused := errors.AsType[*pktline.ErrorLine](err)
	switch {
	case strings.Contains(err.Error(), "not our ref"), isAny(err, packp.ErrEmptyAdvRefs, transport.ErrEmptyRemoteRepository):
		return errNoRef(ref)
	case refused:
		return fault.Permanent(fault.DownloadFailed, "the server refused the request; check the URL and the credentials")
	case strings.Contains(err.Error(), "http redirect"), strings.Contains(err.Error(), "Location header"):
		return fault.Permanent(fault.DownloadFailed, "it redirects in a circle, away from TLS, or to something that is no repository; check the URL and the credentials")
	case isAny(err, io.EOF, io.ErrUnexpectedEOF, packp.ErrEmptyInput, transport.ErrEmptyUploadPackRequest):
		return fault.Transient(fault.DownloadFailed, "the server's answer ended early")
	}
	return fault.Permanent(fault.DownloadFailed, "the server's answer is not in git's smart protocol; check the URL")
}

func isAny(err error, targets ...error) bool {
	return slices.ContainsFunc(targets, func(target error) bool { return errors.Is(err, target) })
}
