package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/report"
)

// reportTimeout replaces the default of --timeout, since the page can do without health.
const reportTimeout = time.Minute

func (a *app) report() *cobra.Command {
	var path string
	command := &cobra.Command{
		Use:   "report -d ID [-o FILE]",
		Short: "Write an HTML page with a deployment's topology, health, last workflow and outputs",
		Long: "Write one self-contained HTML page with a deployment's topology, health, last workflow and outputs.\n" +
			"It holds no secret. Without the cluster or a secret, health is unknown. --json prints the data instead.",
		Example: "  cfy-kube report -d shop\n" +
			"  cfy-kube report -d shop --secrets-file secrets.yaml -o public/index.html",
		Args: takes(),
	}
	command.RunE = action(func(ctx context.Context, _ []string) error {
		named := command.Flags().Changed("output")
		if named && path == "" || path == "-" && a.flags.json {
			return usagef("-o takes a file, or - for stdout where --json does not print there")
		}
		host, request, err := a.prepare()
		if err != nil {
			return err
		}
		if !command.Flags().Changed("timeout") {
			host.Timeout = reportTimeout
		}
		overview, err := host.Overview(ctx, request)
		if err != nil {
			return err
		}
		for _, warning := range overview.Warnings {
			_, _ = fmt.Fprintf(a.Stderr, "warning: %s\n", indent(a.clean(warning)))
		}
		if a.flags.json && !named {
			return a.printJSON(overview)
		}
		page, err := report.Page(overview, a.Version)
		if err != nil {
			return err
		}
		if path == "-" {
			return a.printText(string(page))
		}
		path = cmp.Or(path, pageName(request.DeploymentID))
		if err := writePage(path, page); err != nil {
			return fmt.Errorf("write the report to %s: %w", path, err)
		}
		if a.flags.json {
			return a.printJSON(overview)
		}
		return a.printText("Wrote " + path + "\n")
	})
	command.Flags().StringVarP(&path, "output", "o", "", "`file` to write, or - for stdout (default ID-report.html)")
	return a.flags.addWorkflow(command)
}

// pageName keeps any id from naming a folder, a hidden file or a flag.
func pageName(id string) string {
	words := strings.FieldsFunc(id, func(char rune) bool { return !unicode.IsLetter(char) && !unicode.IsDigit(char) && char != '_' })
	name := strings.Join(append(words, "report"), "-")
	return strings.ToValidUTF8(name[:min(len(name), 200)], "") + ".html"
}

// writePage replaces a file whole, with mode 0600 whatever the old one had.
func writePage(path string, page []byte) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a plain file; name one, or use -o - for stdout")
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".report-*")
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return cause.Err // Without the temporary name.
	} else if err != nil {
		return err
	}
	_, err = file.Write(page)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
