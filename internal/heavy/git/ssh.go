package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/source"
	"github.com/cfy-kube/cfy-kube/internal/yamltext"
)

// sshSession stands in for go-git's ssh transport, which reads ~/.ssh/config,
// and whose handshake and downloads cannot be bounded.
type sshSession struct {
	wait   func() error
	input  io.Writer
	output io.ReadCloser
}

// commandOutput tells a lost connection from the command's end: ssh gives io.EOF for both.
type commandOutput struct {
	io.Reader
	wait func() error
}

func (o commandOutput) Read(buffer []byte) (int, error) {
	count, err := o.Reader.Read(buffer)
	if errors.Is(err, io.EOF) {
		if _, exited := errors.AsType[*ssh.ExitError](o.wait()); !exited && o.wait() != nil {
			return count, io.ErrUnexpectedEOF
		}
	}
	return count, err
}

func openSSH(ctx context.Context, location *url.URL, request source.GitRequest, traffic *meter) (session, error) {
	client, err := dialSSH(ctx, location, request)
	if err != nil {
		return nil, err
	}
	command, err := client.NewSession()
	if err != nil {
		return nil, errNetwork(err)
	}
	input, inputErr := command.StdinPipe()
	output, outputErr := command.StdoutPipe()
	path := location.Path
	if strings.HasPrefix(path, "/~") {
		path = path[1:]
	} else if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if err := cmp.Or(inputErr, outputErr, command.Start("git-upload-pack '"+strings.ReplaceAll(path, "'", `'\''`)+"'")); err != nil {
		return nil, errNetwork(err)
	}
	wait := sync.OnceValue(command.Wait)
	return sshSession{wait, input, meteredReader{io.NopCloser(commandOutput{output, wait}), traffic}}, nil
}

func (s sshSession) AdvertisedReferencesContext(context.Context) (*packp.AdvRefs, error) {
	offer := packp.NewAdvRefs()
	err := offer.Decode(s.output)
	if errors.Is(err, packp.ErrEmptyInput) {
		if _, refused := errors.AsType[*ssh.ExitError](s.wait()); refused {
			return nil, errNoRepository()
		}
	}
	return offer, err
}

func (s sshSession) UploadPack(_ context.Context, wish *packp.UploadPackRequest) (*packp.UploadPackResponse, error) {
	if err := cmp.Or(wish.UploadRequest.Encode(s.input), pktline.NewEncoder(s.input).EncodeString("done\n")); err != nil {
		return nil, errNetwork(err)
	}
	response := packp.NewUploadPackResponse(wish)
	return response, response.Decode(s.output)
}

func dialSSH(ctx context.Context, location *url.URL, request source.GitRequest) (*ssh.Client, error) {
	key, err := parseKey(request.SSHKey, request.Passphrase)
	if err != nil {
		return nil, err
	}
	hosts, err := loadKnownHosts(request.KnownHosts)
	if err != nil {
		return nil, err
	}
	address := net.JoinHostPort(location.Hostname(), cmp.Or(location.Port(), "22"))
	connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, errNetwork(err)
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })
	secured, channels, requests, err := ssh.NewClientConn(connection, address, &ssh.ClientConfig{
		User:              cmp.Or(location.User.Username(), request.Username, "git"),
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(key)},
		HostKeyAlgorithms: hosts.HostKeyAlgorithms(address),
		HostKeyCallback: func(host string, remote net.Addr, offered ssh.PublicKey) error {
			return hostKeyError(hosts.HostKeyCallback()(host, remote, offered), offered)
		},
	})
	switch {
	case err == nil:
		return ssh.NewClient(secured, channels, requests), nil
	case fault.Is(err, fault.DownloadFailed):
		return nil, fault.Of(err)
	case strings.Contains(err.Error(), "unable to authenticate"):
		return nil, fault.Permanent(fault.DownloadFailed, "the server refused ssh_key; check the key and the user name")
	case strings.Contains(err.Error(), "no common algorithm"):
		return nil, fault.Permanent(fault.DownloadFailed, "%w; check that known_hosts has the server's present key", err)
	}
	return nil, errNetwork(err)
}

func hostKeyError(err error, offered ssh.PublicKey) error {
	if err == nil {
		return nil
	}
	key := offered.Type() + " " + ssh.FingerprintSHA256(offered)
	if knownhosts.IsHostUnknown(err) {
		return fault.Permanent(fault.DownloadFailed, "the server's host key (%s) is unknown; verify it, and add the line that ssh-keyscan prints to known_hosts", key)
	}
	return fault.Permanent(fault.DownloadFailed, "the server's host key (%s) has changed or is revoked; someone may be posing as the server, so verify it before you change known_hosts", key)
}

func parseKey(text, passphrase string) (ssh.Signer, error) {
	if text == "" {
		return nil, fault.Permanent(fault.InvalidCredentials, "ssh needs ssh_key, the text of a private key; no agent or default key is used")
	}
	content, _ := yamltext.Text([]byte(text))
	key, err := ssh.ParsePrivateKey(content)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if key, err = ssh.ParsePrivateKeyWithPassphrase(content, []byte(passphrase)); err != nil {
			return nil, fault.Permanent(fault.InvalidCredentials, "ssh_key_passphrase is missing or wrong")
		}
	}
	if err != nil {
		return nil, fault.Permanent(fault.InvalidCredentials, "ssh_key is no private key in OpenSSH or PEM form; give its whole text, with its line breaks")
	}
	return key, nil
}

// loadKnownHosts reads the given lines, or else the user's file.
func loadKnownHosts(text string) (*knownhosts.HostKeyDB, error) {
	if text == "" {
		home, err := os.UserHomeDir()
		name := filepath.Join(home, ".ssh", "known_hosts")
		if _, statErr := os.Stat(name); err != nil || statErr != nil {
			return knownhosts.NewDB()
		}
		hosts, err := knownhosts.NewDB(name)
		if err != nil {
			return nil, fault.Permanent(fault.InvalidProperty, "read the known hosts: %w", err)
		}
		return hosts, nil
	}
	// The library reads only files.
	file, err := os.CreateTemp("", "cfy-kube-known-hosts-")
	if err != nil {
		return nil, fault.Permanent(fault.DownloadFailed, "store the known hosts: %w", err)
	}
	defer func() { _ = os.Remove(file.Name()) }()
	content, textErr := yamltext.Text([]byte(text))
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, fault.Permanent(fault.DownloadFailed, "store the known hosts: %w", err)
	}
	hosts, err := knownhosts.NewDB(file.Name())
	if err != nil || textErr != nil {
		return nil, fault.Permanent(fault.InvalidProperty, "known_hosts is malformed; give lines of HOST KEY-TYPE KEY, as ssh-keyscan prints them")
	}
	return hosts, nil
}
