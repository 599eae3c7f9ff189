package main

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/cfy-kube/cfy-kube/internal/sandbox/sandboxtest"
)

// terminal is a run of the program on a pseudo-terminal.
type terminal struct {
	press func(keys string)
	wait  func() (status int)

	mutex   sync.Mutex
	written []byte
}

func (u *user) onTerminal(env []string, args ...string) *terminal {
	u.t.Helper()
	command := exec.CommandContext(u.t.Context(), sandboxtest.Executable(u.t), args...)
	command.Dir, command.Env = u.dir, append([]string{"HOME=" + u.dir}, env...)
	device, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 120})
	require.NoError(u.t, err)
	u.t.Cleanup(func() { _ = device.Close() })
	drained := make(chan struct{})
	term := &terminal{
		press: func(keys string) { _, _ = device.WriteString(keys) },
		wait: func() int {
			<-drained
			_ = command.Wait()
			return command.ProcessState.ExitCode()
		},
	}
	go func() {
		defer close(drained)
		for chunk := make([]byte, 1<<16); ; {
			count, err := device.Read(chunk)
			term.mutex.Lock()
			term.written = append(term.written, chunk[:count]...)
			term.mutex.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return term
}

func (t *terminal) raw() string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return string(t.written)
}

// screen plays the output back, and returns what a person would see.
func (t *terminal) screen() string {
	lines, row, column := [][]rune{nil}, 0, 0
	for _, token := range regexp.MustCompile(`(?s)\x1b\[([?\d]*)([A-Za-z])|.`).FindAllStringSubmatch(t.raw(), -1) {
		switch {
		case token[0] == "\r":
			column = 0
		case token[0] == "\n":
			if row++; row == len(lines) {
				lines = append(lines, nil)
			}
		case token[2] == "A":
			count, _ := strconv.Atoi(token[1])
			row -= count
		case token[2] == "K":
			lines[row] = lines[row][:column]
		case token[2] == "J":
			lines[row], lines = lines[row][:column], lines[:row+1]
		case token[2] == "":
			rest := lines[row][min(column+1, len(lines[row])):]
			lines[row] = append(append(lines[row][:column:column], []rune(token[0])...), rest...)
			column++
		}
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(string(line) + "\n")
	}
	return text.String()
}

func TestLiveProgressAndCtrlC(t *testing.T) {
	u := newUser(t)
	term := u.onTerminal(nil, u.installSlow()...)
	waiting := regexp.MustCompile(`\S pod +create +\S+\n  \S Pod \S+/slow +waiting +\S+  \w.*\n· later +queued\n\S install slow: 0/2 done, 1 running`)
	sandboxtest.Await(t, "the Pod's row", func() bool { return waiting.MatchString(term.screen()) })
	term.press("\x03")
	require.Equal(t, 1, term.wait())
	require.Regexp(t, `(?s)Stopping.*- pod +interrupted.*✗ install slow: 0/2 done, 2 left.*\nerror: install of "slow" was interrupted`, term.screen())
	require.Equal(t, 1, strings.Count(term.screen(), "install slow:"), "no frame is left behind")
	require.Equal(t, strings.Count(term.raw(), "\x1b[?7l"), strings.Count(term.raw(), "\x1b[?7h"), "wrapping is restored")
	require.Contains(t, term.raw(), "\x1b[31m")

	term = u.onTerminal([]string{"NO_COLOR=1"}, "uninstall", "-d", "slow")
	require.Equal(t, 0, term.wait())
	require.Regexp(t, `^✓ pod +deleted +\S+\n  ✓ Pod \S+/slow +deleted +\S+\n✓ uninstall slow: 1/1 done, \S+\nFinished`, term.screen())
	require.NotRegexp(t, `\x1b\[\d*m`, term.raw())
}

func TestPlainLinesSayEachThingOnce(t *testing.T) {
	for _, variable := range []string{"CI=true", "TERM=dumb"} {
		t.Run(variable, func(t *testing.T) {
			u := newUser(t)
			term := u.onTerminal([]string{variable}, u.installShop()...)
			require.Equal(t, 0, term.wait())
			require.NotContains(t, term.raw(), "\x1b")
			require.Contains(t, term.raw(), "] created ConfigMap "+u.namespace+"/settings")
			require.Equal(t, 1, strings.Count(term.raw(), "/settings"), term.raw())
		})
	}
}
