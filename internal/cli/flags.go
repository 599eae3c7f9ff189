package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/cfy-kube/cfy-kube/internal/runner"
)

const unreachableTimeout = time.Minute

type flags struct {
	state stateFlags

	stateDir, kubeconfig, context string
	timeout                       time.Duration
	json                          bool

	deployment                    string
	inputs, secrets, secretsFiles []string
	parallel                      int
	labels                        []string
	// deploymentOptional is set by a command that can do without -d.
	deploymentOptional bool
}

// addShared gives every command the flags that a script would pass to all of them.
func (f *flags) addShared(root *cobra.Command) {
	set := root.PersistentFlags()
	f.state.add(root)
	set.StringVar(&f.stateDir, "state-dir", ".cfy-kube", "`folder` that holds the deployments")
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` for nodes that name no cluster; install remembers its path")
	set.StringVar(&f.context, "context", "", "`name` of the kubeconfig's context; install remembers it")
	set.DurationVar(&f.timeout, "timeout", 10*time.Minute, "time that a whole workflow may take")
	set.BoolVar(&f.json, "json", false, "print one JSON value on stdout")
}

func (f *flags) addDeployment(command *cobra.Command) *cobra.Command {
	set := command.Flags()
	set.StringVarP(&f.deployment, "deployment", "d", "", "`id` of the deployment")
	set.StringArrayVarP(&f.inputs, "inputs", "i", nil, "`NAME=VALUE`, or a YAML, JSON or .env file of inputs; repeatable")
	set.StringArrayVar(&f.secrets, "secret", nil, "`NAME=VALUE` for get_secret, or NAME to take $NAME; repeatable, never stored")
	set.StringArrayVar(&f.secretsFiles, "secrets-file", nil, "YAML, JSON or .env `file` of secrets; repeatable")
	return command
}

func (f *flags) addWorkflow(command *cobra.Command) *cobra.Command {
	command.Flags().IntVar(&f.parallel, "parallel", 8, "most operations that run at once")
	return f.addDeployment(command)
}

func (f *flags) check() error {
	switch {
	case f.deployment == "" && !f.deploymentOptional:
		return usagef("name the deployment with -d ID")
	case !utf8.ValidString(f.deployment):
		return usagef("the deployment's id is not UTF-8 text")
	case f.stateDir == "":
		return usagef("--state-dir is empty")
	case f.timeout <= 0:
		return usagef("--timeout must be more than 0, such as 90s or 10m")
	case f.parallel < 1:
		return usagef("--parallel must be 1 or more")
	}
	return nil
}

// prepare turns the flags into a runner and a request for it.
func (a *app) prepare() (*runner.Runner, runner.Request, error) {
	request, err := a.request()
	if err != nil {
		return nil, request, err
	}
	keeper, err := a.openStore(request.Cluster)
	if err != nil {
		return nil, request, err
	}
	executable, err := a.Executable()
	if err != nil {
		return nil, request, fmt.Errorf("find this program, to start it as the plugin: %w", err)
	}
	reporter, watcher := a.progress()
	return &runner.Runner{
		Store:              keeper,
		Plugin:             []string{executable, "rpc"},
		Env:                a.Env,
		Reporter:           reporter,
		Watcher:            watcher,
		Parallel:           a.flags.parallel,
		Timeout:            a.flags.timeout,
		UnreachableTimeout: unreachableTimeout,
	}, request, nil
}

func (a *app) request() (request runner.Request, err error) {
	if err := a.flags.check(); err != nil {
		return request, err
	}
	request.DeploymentID = a.flags.deployment
	secrets, err := readSecrets(a.taken, a.flags.secretsFiles, a.flags.secrets)
	if err != nil {
		return request, err
	}
	request.Secrets, request.SecretVariables = secrets.named, secrets.variables
	request.MadeOfSecret = a.redactor.Add
	for _, source := range []map[string]string{secrets.named, secrets.variables} {
		for _, value := range source {
			a.redactor.Add(secretTexts(value)...)
		}
	}
	if request.Inputs, err = readInputs(a.flags.inputs); err != nil {
		return request, err
	}
	request.Inputs = append(a.taken.inputs(), request.Inputs...)
	if request.Labels, err = readLabels(a.flags.labels); err != nil {
		return request, err
	}
	request.Cluster.Context = a.flags.context
	request.Cluster.Kubeconfig, err = absoluteKubeconfig(a.flags.kubeconfig)
	return request, err
}

// absoluteKubeconfig lets later commands find the file from any folder.
func absoluteKubeconfig(list string) (string, error) {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		_, err := os.Stat(path)
		if err == nil {
			paths[i], err = filepath.Abs(path)
		}
		if err != nil {
			return "", fmt.Errorf("--kubeconfig: %w", err)
		}
	}
	return strings.Join(paths, string(filepath.ListSeparator)), nil
}
