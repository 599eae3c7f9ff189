// Package sandbox runs a real Kubernetes control plane on loopback, with a
// simulated node in place of a container runtime.
package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/programs"
)

// DirVariable is the environment variable that names a running sandbox's folder.
const DirVariable = "CFY_KUBE_SANDBOX"

// Options choose a sandbox. The zero value is fine.
type Options struct {
	// Dir holds credentials, data and logs. The default is a temporary folder, which Stop removes.
	Dir string
	// Version is a Kubernetes release such as "1.34.3", or "1.17" for any patch of it.
	// The default is whichever is on this machine, else programs.DefaultVersion.
	Version string
	// APIServerFlags come after our own, and so override them.
	APIServerFlags []string
	// Progress is told when programs are being installed.
	Progress io.Writer
}

// Sandbox is a running control plane.
type Sandbox struct {
	// Dir is the absolute path of the sandbox's folder.
	Dir string `json:"-"`
	// Host is the API server's URL.
	Host string `json:"host"`
	// Version is the API server's release, such as "1.34.3".
	Version string `json:"version"`
	// Programs are the executables in use, kubectl among them.
	Programs programs.Set `json:"programs"`

	credentials *credentials
	// plane is nil when another process runs the sandbox.
	plane *controlPlane
}

// Start runs a sandbox as children of this process, and returns when it is
// ready. The context bounds only the start; call Stop to end it.
func Start(ctx context.Context, options Options) (*Sandbox, error) {
	found, err := programs.NewFinder(os.Getenv, options.Progress).Find(ctx, options.Version)
	if err != nil {
		return nil, err
	}
	release, err := programs.VersionOf(ctx, found[programs.APIServer])
	if err != nil {
		return nil, err
	}
	home, err := claimFolder(options.Dir)
	if err != nil {
		return nil, err
	}
	plane := &controlPlane{folder: home, programs: found, release: release, extraFlags: options.APIServerFlags}
	if err := plane.start(ctx); err != nil {
		return nil, errors.Join(err, plane.stop())
	}
	s := &Sandbox{
		Dir: home.path, Host: plane.host(), Version: release.String(), Programs: found,
		credentials: plane.credentials, plane: plane,
	}
	if err := s.announce(); err != nil {
		return nil, errors.Join(err, plane.stop())
	}
	return s, nil
}

// Open returns the sandbox that is ready in dir, whichever process runs it.
func Open(dir string) (*Sandbox, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(dir, descriptionFile))
	if errors.Is(err, os.ErrNotExist) || err == nil && !folderInUse(dir) {
		return nil, fmt.Errorf("no sandbox is running in %s; start one with `cfy-kube-sandbox up`", dir)
	}
	if err != nil {
		return nil, err
	}
	s := &Sandbox{Dir: dir}
	if err := json.Unmarshal(text, s); err != nil {
		return nil, fmt.Errorf("read the sandbox in %s: %w", dir, err)
	}
	if s.credentials, err = loadCredentials(dir); err != nil {
		return nil, fmt.Errorf("read the sandbox in %s: %w", dir, err)
	}
	return s, nil
}

// announce writes the file whose presence tells Open that the sandbox is ready.
func (s *Sandbox) announce() error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	draft := filepath.Join(s.Dir, privateFolder, descriptionFile)
	if err := os.WriteFile(draft, text, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, filepath.Join(s.Dir, descriptionFile))
}

// Kubeconfig returns the path of the administrator's self-contained kubeconfig.
func (s *Sandbox) Kubeconfig() string { return filepath.Join(s.Dir, kubeconfigFile) }

// Config returns a new copy of the administrator's connection.
func (s *Sandbox) Config() *rest.Config { return s.credentials.config(s.Host) }

// ClientCertificate issues a certificate that the API server accepts as this user.
func (s *Sandbox) ClientCertificate(user string, groups ...string) (certPEM, keyPEM []byte, err error) {
	return s.credentials.clientCertificate(user, groups)
}

var errNotOurs = errors.New("another process runs this sandbox")

// Stop ends every process, and removes the credentials and data. It is safe to repeat.
func (s *Sandbox) Stop() error {
	if s.plane == nil {
		return errNotOurs
	}
	return s.plane.stop()
}

// StopAPIServer kills the API server alone; etcd keeps the data.
func (s *Sandbox) StopAPIServer() error {
	if s.plane == nil {
		return errNotOurs
	}
	s.plane.kill(programs.APIServer)
	return nil
}

// RestartAPIServer kills the API server if it runs, starts it on the same
// port, and returns when it is ready.
func (s *Sandbox) RestartAPIServer(ctx context.Context) error {
	if err := s.StopAPIServer(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	return s.plane.startAPIServer(ctx)
}
