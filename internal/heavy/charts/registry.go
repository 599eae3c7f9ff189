package charts

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/release"
)

const (
	ociScheme        = "oci://"
	maxManifestBytes = 4 << 20
	maxTags          = 100_000
)

// The second is from before Helm 3.7.
var chartLayerTypes = []string{"application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"}

// fromRegistry uses ORAS, as Helm does: Helm's client has no context and no limits, and reads Docker's logins.
func (l *loading) fromRegistry(ctx context.Context, location, wanted string, own release.Access) (*chart.Chart, error) {
	// A tag cannot hold '+', so Helm writes '_'.
	reference, err := registry.ParseReference(strings.ReplaceAll(strings.TrimPrefix(location, ociScheme), "+", "_"))
	if err != nil {
		return nil, fault.Permanent(fault.InvalidProperty, "write oci://HOST/PATH in lower case, with :VERSION or @DIGEST if you like; a login goes in a Registry node")
	}
	access := overlay(l.registryAccess(reference.Registry), own)
	client, err := l.registryClient(ctx, reference.Registry, access)
	if err != nil {
		return nil, err
	}
	defer client.Client.CloseIdleConnections()
	repository := &remote.Repository{Client: client, Reference: reference, PlainHTTP: access.PlainHTTP}
	target, err := l.chooseTag(ctx, repository, wanted)
	if err != nil {
		return nil, registryError(reference.Registry, err)
	}
	packed, err := pull(ctx, repository, target)
	if err != nil {
		return nil, registryError(reference.Registry, err)
	}
	return l.fromArchive(packed)
}

func (l *loading) registryAccess(host string) release.Access {
	for _, known := range l.source.Registries {
		if canonicalHost(known.Host) == canonicalHost(host) {
			return known.Access
		}
	}
	return release.Access{}
}

func canonicalHost(host string) string {
	host = strings.ToLower(host)
	if host == "docker.io" || host == "index.docker.io" {
		return "registry-1.docker.io"
	}
	return host
}

func (l *loading) chooseTag(ctx context.Context, repository *remote.Repository, wanted string) (string, error) {
	if given := repository.Reference.Reference; given != "" {
		if _, err := repository.Reference.Digest(); err == nil || wanted == "" {
			return given, nil
		}
		if _, err := chooseVersion([]string{strings.ReplaceAll(given, "_", "+")}, wanted, false); err != nil {
			return "", fault.Permanent(fault.InvalidProperty, "its tag is not the version %.60q; give only one of the two", wanted)
		}
		return given, nil
	}
	if _, err := semver.StrictNewVersion(wanted); err == nil {
		return strings.ReplaceAll(wanted, "+", "_"), nil
	}
	var versions []string
	err := repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			// A tag such as 20240101 would pass for a very high version.
			version := strings.ReplaceAll(tag, "_", "+")
			if _, err := semver.StrictNewVersion(strings.TrimPrefix(version, "v")); err == nil || version == wanted {
				versions = append(versions, version)
			}
		}
		if len(versions) > maxTags {
			return fault.Permanent(fault.LimitExceeded, "it has more than the limit of %d tags; name one version", maxTags)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	version, err := chooseVersion(versions, wanted, l.source.Devel)
	return strings.ReplaceAll(version, "+", "_"), err
}

func pull(ctx context.Context, repository *remote.Repository, target string) ([]byte, error) {
	described, body, err := repository.FetchReference(ctx, target)
	if errors.Is(err, errdef.ErrNotFound) {
		return nil, fault.Permanent(fault.FileNotFound, "the registry has no %s of this chart; check the path and the version", target)
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	notChart := invalid("%s is no Helm chart; push one with `helm push`", target)
	if described.Size > maxManifestBytes {
		return nil, notChart
	}
	text, err := content.ReadAll(body, described)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(text, &manifest) != nil {
		return nil, notChart
	}
	at := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return slices.Contains(chartLayerTypes, layer.MediaType) })
	switch {
	case at < 0 || manifest.Layers[at].Digest.Validate() != nil:
		return nil, notChart
	case manifest.Layers[at].Size > maxArchiveBytes:
		return nil, fault.Permanent(fault.LimitExceeded, "it is larger than the limit of %d MiB", maxArchiveBytes>>20)
	}
	return content.FetchAll(ctx, repository.Blobs(), manifest.Layers[at])
}

func (l *loading) registryClient(ctx context.Context, host string, access release.Access) (*auth.Client, error) {
	username, password, err := login(ctx, access)
	if err != nil {
		return nil, err
	}
	transport, err := l.transport(ctx, access)
	if err != nil {
		return nil, err
	}
	return &auth.Client{
		Client:     &http.Client{Transport: redirectGuard{transport}},
		Cache:      auth.NewCache(),
		Credential: auth.StaticCredential(host, auth.Credential{Username: username, Password: password}),
	}, nil
}

// redirectGuard keeps a login from the hosts that a registry redirects to.
type redirectGuard struct{ *http.Transport }

func (g redirectGuard) RoundTrip(request *http.Request) (*http.Response, error) {
	first := request
	for first.Response != nil {
		first = first.Response.Request
	}
	if sameOrigin(first.URL, request.URL) {
		return g.Transport.RoundTrip(request)
	}
	if first.URL.Scheme == "https" && request.URL.Scheme != "https" {
		return nil, fault.Permanent(fault.DownloadFailed, "the registry redirects from https to a connection without TLS")
	}
	bare := request.Clone(request.Context())
	bare.Header = http.Header{"Accept": request.Header.Values("Accept")}
	response, err := g.Transport.RoundTrip(bare)
	if err == nil {
		// A challenge from there would be answered with the registry's login.
		response.Header.Del("Www-Authenticate")
	}
	return response, err
}

// registryError drops ORAS's own text where it may hold a signed URL or the server's words.
func registryError(host string, err error) error {
	if class, classified := errors.AsType[*fault.Error](err); classified {
		return class
	}
	status := 0
	if answer, answered := errors.AsType[*errcode.ErrorResponse](err); answered {
		status = answer.StatusCode
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	failed, unsent := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case status == http.StatusUnauthorized, status == http.StatusForbidden, errors.Is(err, auth.ErrBasicCredentialNotFound):
		return fault.Permanent(fault.DownloadFailed, "the registry %s refuses access; check the flags username and password of its Registry node", host)
	case status == http.StatusNotFound, errors.Is(err, errdef.ErrNotFound):
		return fault.Permanent(fault.FileNotFound, "the registry %s answered 404 Not Found; check the host and the path", host)
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return fault.Transient(fault.DownloadFailed, "the registry %s answered %d %s", host, status, http.StatusText(status))
	case status != 0:
		return fault.Permanent(fault.DownloadFailed, "the registry %s answered %d %s", host, status, http.StatusText(status))
	case untrusted:
		return fault.Permanent(fault.TLSFailed, "the certificate of the registry %s cannot be verified; name its authority in the flag ca-file", host)
	case errors.Is(err, http.ErrSchemeMismatch):
		return fault.Permanent(fault.TLSFailed, "the registry %s does not speak TLS; add the flag plain-http if that is intended", host)
	case errors.Is(err, content.ErrMismatchedDigest), errors.Is(err, content.ErrTrailingData):
		return fault.Permanent(fault.DownloadFailed, "what the registry %s sent does not have its digest", host)
	case unsent && !strings.Contains(failed.Err.Error(), "Location header"):
		return fault.Transient(fault.DownloadFailed, "the registry %s: %v", host, failed.Err)
	}
	return fault.Transient(fault.DownloadFailed, "the answer of the registry %s is cut short, or breaks the OCI protocol", host)
}
