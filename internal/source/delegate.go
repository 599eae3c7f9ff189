package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/cfy-kube/cfy-kube/internal/companion"
	"github.com/cfy-kube/cfy-kube/internal/redact"
	"github.com/cfy-kube/cfy-kube/internal/resource"
)

// Command is the argument with which cfy-kube-render runs Answer.
const Command = "source"

// question goes over stdin, since an address may hold a password.
type question struct{ Root, Path string }

type answer struct {
	Content Content
	Error   string
}

// Delegate has cfy-kube-render read a git address, or a path under root, outside any operation. The Content has no Tree.
func Delegate(ctx context.Context, root, resourcePath string) (Content, error) {
	if _, err := Parse(resourcePath); err != nil {
		return Content{}, err
	}
	program, err := companion.Path()
	if err != nil {
		return Content{}, err
	}
	asked, _ := json.Marshal(question{root, resourcePath}) // Strings always encode.
	command := exec.CommandContext(ctx, program, Command)
	command.Stdin = bytes.NewReader(asked)
	output, err := command.Output()
	var given answer
	if err == nil {
		err = json.Unmarshal(output, &given)
	}
	switch {
	case ctx.Err() != nil:
		return Content{}, ctx.Err()
	case err != nil:
		return Content{}, fmt.Errorf("%s gave no answer: %w", program, err)
	case given.Error != "":
		return Content{}, errors.New(given.Error)
	}
	return given.Content, nil
}

// Answer is the other end of Delegate.
func Answer(ctx context.Context, in io.Reader, out io.Writer) error {
	var asked question
	if err := json.NewDecoder(in).Decode(&asked); err != nil {
		return err
	}
	var given answer
	origin, err := New(asked.Path, nil)
	if err == nil {
		reader := Reader{Blueprint: resource.Folder(asked.Root)}
		given.Content, err = reader.Read(ctx, origin)
		given.Content.Tree = nil
	}
	if err != nil {
		var redactor redact.Redactor
		redactor.Add(Credentials(asked.Path)...)
		given = answer{Error: redactor.Text(err.Error())}
	}
	return json.NewEncoder(out).Encode(given)
}
