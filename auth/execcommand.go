package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"

	"github.com/cfy-kube/cfy-kube/internal/fault"
	"github.com/cfy-kube/cfy-kube/internal/redact"
)

const (
	// defaultExecTimeout is below a request's own limit, so that the error can name the plugin.
	defaultExecTimeout = 30 * time.Second
	// drainFor bounds the wait on a pipe that the plugin's children keep open.
	drainFor       = time.Second
	maxOutputBytes = 1 << 20
	maxQuoteBytes  = 600
)

// builtInAccounts names the properties that do the work of a command or an auth provider.
var builtInAccounts = map[string]string{
	"aws":                    "authentication.aws_access_key_id and aws_secret_access_key",
	"aws-iam-authenticator":  "authentication.aws_access_key_id and aws_secret_access_key",
	"gcp":                    "authentication.gcp_service_account",
	"gcloud":                 "authentication.gcp_service_account",
	"gke-gcloud-auth-plugin": "authentication.gcp_service_account",
	"azure":                  "authentication.azure_service_account",
	"kubelogin":              "authentication.azure_service_account",
}

func builtInInstead(command string) string {
	name := path.Base(strings.ReplaceAll(command, `\`, "/"))
	if account, ok := builtInAccounts[strings.TrimSuffix(name, path.Ext(name))]; ok {
		return ", or set " + account + " to do without the command"
	}
	return ""
}

// pluginCommand is run by one caller at a time.
type pluginCommand struct {
	host    Host
	source  property
	entry   *clientcmdv1.ExecConfig
	timeout time.Duration
	// path is the executable, unless that is a blueprint's file, which content then holds.
	path      string
	content   []byte
	hasWorked bool
}

// findCommand looks on PATH for a bare name, and beside the kubeconfig for a relative path.
func findCommand(ctx context.Context, host Host, source property, entry *clientcmdv1.ExecConfig, from origin) (*pluginCommand, error) {
	command := &pluginCommand{host: host, source: source, entry: entry, timeout: cmp.Or(host.ExecTimeout, defaultExecTimeout)}
	host.Secret(secretsOf(entry)...)
	name, at := entry.Command, source.field("command")
	switch {
	case name == "":
		return nil, at.invalid("is missing")
	case strings.Contains(name, " ") && !strings.ContainsAny(strings.Fields(name + " .")[0], `/\`):
		return nil, at.invalid("must be the program alone; put its arguments in args")
	}
	var err error
	switch relative := filepath.Base(name) != name && !isOnHost(name); {
	case relative && from.folder == "":
		if command.content, err = from.read(ctx, name); err != nil && !fault.Is(err, fault.FileNotFound) {
			return nil, at.unreadable(err)
		}
	case relative:
		command.path, err = exec.LookPath(filepath.Join(from.folder, name))
	default:
		command.path, err = exec.LookPath(host.expandHome(name))
	}
	if errors.Is(err, os.ErrPermission) {
		return nil, at.invalid("%s is not executable; run chmod +x on it", name)
	} else if err != nil {
		hint := ""
		if entry.InstallHint != "" {
			hint = fmt.Sprintf(" (%.300s)", strings.Join(strings.Fields(entry.InstallHint), " "))
		}
		return nil, at.invalid("%s was not found where the operation runs; install it%s%s", name, hint, builtInInstead(name))
	}
	return command, nil
}

// secretsOf finds the variables and flags whose names suggest a credential.
func secretsOf(entry *clientcmdv1.ExecConfig) (secrets []string) {
	suggests := func(name string) bool {
		return slices.ContainsFunc([]string{"secret", "token", "password", "key"}, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
	}
	for _, variable := range entry.Env {
		if suggests(variable.Name) {
			secrets = append(secrets, variable.Value)
		}
	}
	for i, argument := range entry.Args {
		flag, value, joined := strings.Cut(argument, "=")
		if !joined && i+1 < len(entry.Args) && !strings.HasPrefix(entry.Args[i+1], "-") {
			value = entry.Args[i+1]
		}
		if strings.HasPrefix(flag, "-") && suggests(flag) {
			secrets = append(secrets, value)
		}
	}
	// A short one is a switch such as "true", which masking would hide everywhere.
	return slices.DeleteFunc(secrets, func(value string) bool { return len(value) < 8 })
}

// run returns the standard output, which no error holds.
func (p *pluginCommand) run(ctx context.Context, variable string) ([]byte, error) {
	executable, remove, err := p.executable()
	if err != nil {
		return nil, fault.Permanent(fault.TokenFailed, "%s: %s cannot be copied from the blueprint: %w", p.source.name, p.entry.Command, err)
	}
	defer remove()
	inTime, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	stdout, stderr := &boundedBuffer{overflow: cancel}, &boundedBuffer{overflow: cancel}
	// Stdin stays nil, the null device: ours carries the protocol.
	command := exec.CommandContext(inTime, executable, p.entry.Args...)
	command.Stdout, command.Stderr, command.WaitDelay = stdout, stderr, drainFor
	command.Env = os.Environ()
	for _, own := range p.entry.Env {
		command.Env = append(command.Env, own.Name+"="+own.Value)
	}
	command.Env = append(command.Env, variable)
	command.SysProcAttr = detached()
	command.Cancel = func() error { return killTree(command.Process) }
	// Linux sends the parent-death signal when the starting thread ends.
	runtime.LockOSThread()
	err = command.Run()
	runtime.UnlockOSThread()
	if err != nil && command.Process != nil {
		_ = killTree(command.Process) // Children may have outlived it.
	}

	what, class := p.source.name+": "+p.entry.Command, fault.Permanent
	if p.hasWorked {
		class = fault.Transient
	}
	switch {
	case stdout.full || stderr.full:
		return nil, fault.Permanent(fault.LimitExceeded, "%s printed more than %d MiB", what, maxOutputBytes>>20)
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		p.hasWorked = true
		return stdout.data, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case inTime.Err() != nil:
		return nil, fault.Permanent(fault.TokenFailed, "%s did not finish within %s and was stopped; use a login that does not prompt%s%s",
			what, p.timeout, builtInInstead(p.entry.Command), p.quote(stderr.data, stdout.data))
	}
	return nil, class(fault.TokenFailed, "%s failed (%w); mend its login%s%s", what, err, builtInInstead(p.entry.Command), p.quote(stderr.data, stdout.data))
}

// executable copies a blueprint's file to a private folder: a manager keeps blueprints elsewhere.
func (p *pluginCommand) executable() (name string, remove func(), err error) {
	if p.path != "" {
		return p.path, func() {}, nil
	}
	folder, err := os.MkdirTemp("", "cfy-kube-exec-")
	if err != nil {
		return "", nil, err
	}
	name, remove = filepath.Join(folder, filepath.Base(p.entry.Command)), func() { _ = os.RemoveAll(folder) }
	if err := os.WriteFile(name, p.content, 0o700); err != nil {
		remove()
		return "", nil, err
	}
	return name, remove, nil
}

// quote gives the end of stderr, less what a tracing script may have echoed there.
func (p *pluginCommand) quote(stderr, stdout []byte) string {
	var known redact.Redactor
	known.Add(append(secretsOf(p.entry), string(stdout))...)
	text := regexp.MustCompile(`[\w+/=.~-]{24,}`).ReplaceAllStringFunc(known.Text(string(stderr)), func(word string) string {
		if strings.ContainsAny(word, "0123456789") {
			return redact.Mask
		}
		return word
	})
	if text = strings.Join(strings.Fields(text), " "); text == "" {
		return ""
	}
	return "; its stderr ends: " + strings.ToValidUTF8(text[max(0, len(text)-maxQuoteBytes):], "")
}

type boundedBuffer struct {
	data     []byte
	full     bool
	overflow func()
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.full = b.full || len(b.data)+len(data) > maxOutputBytes; b.full {
		b.overflow()
	} else {
		b.data = append(b.data, data...)
	}
	return len(data), nil
}
