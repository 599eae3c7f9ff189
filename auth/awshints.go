package auth

import (
	"cmp"
	"path"
	"slices"
	"strings"

	clientcmdv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// awsHints are what a kubeconfig would tell `aws eks get-token` or aws-iam-authenticator.
type awsHints struct {
	cluster, region, role, externalID, sessionName property
}

// readAWSHints reads the entry and never runs it. Any other command gives no hints.
func readAWSHints(exec *clientcmdv1.ExecConfig) awsHints {
	if exec == nil {
		return awsHints{}
	}
	args, isAuthenticator := awsArguments(exec)
	if args == nil {
		return awsHints{}
	}
	variable := func(name string) (found property) {
		for _, entry := range exec.Env {
			if entry.Name == name && entry.Value != "" {
				found = property{"the kubeconfig's exec variable " + name, entry.Value}
			}
		}
		return found
	}
	hints := awsHints{
		cluster:     awsFlag(args, "--cluster-name", "--cluster-id", "--cluster", "-i"),
		region:      cmp.Or(awsFlag(args, "--region"), variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")),
		role:        awsFlag(args, "--role-arn", "--role", "-r"),
		externalID:  awsFlag(args, "--external-id", "-e"),
		sessionName: awsFlag(args, "--session-name", "-s"),
	}
	if isAuthenticator {
		hints.role = cmp.Or(hints.role, variable("DEFAULT_ROLE"))
	}
	return hints
}

// awsArguments returns the tool's own arguments, also behind a wrapper such as aws-vault or `sh -c`.
func awsArguments(exec *clientcmdv1.ExecConfig) (args []string, isAuthenticator bool) {
	words := append([]string{exec.Command}, exec.Args...)
	if at := slices.Index(words, "-c"); at > 0 && at+1 < len(words) && strings.HasSuffix(awsProgramName(words[at-1]), "sh") {
		words = strings.Fields(strings.NewReplacer(`"`, "", "'", "", "\\\n", " ", ";", " ; ", "|", " ; ", "&", " ; ").Replace(words[at+1]))
	}
	for at, word := range words {
		args = words[at+1:]
		if end := slices.Index(args, ";"); end >= 0 {
			args = args[:end]
		}
		switch awsProgramName(word) {
		case "aws", "aws2":
			if slices.Contains(args, "get-token") {
				return args, false
			}
		case "aws-iam-authenticator", "heptio-authenticator-aws":
			return args, true
		}
	}
	return nil, false
}

// awsProgramName also reads the paths of a kubeconfig that was written on Windows.
func awsProgramName(command string) string {
	name := path.Base(strings.ToLower(strings.ReplaceAll(command, `\`, "/")))
	return strings.TrimSuffix(strings.TrimSuffix(name, ".exe"), ".cmd")
}

// awsFlag returns the last value of a flag, in any of its spellings.
func awsFlag(args []string, spellings ...string) (found property) {
	for at, arg := range args {
		for _, flag := range spellings {
			value, ok := strings.CutPrefix(arg, flag)
			isShort := len(flag) == len("-i")
			switch {
			case !ok:
				continue
			case value == "" && at+1 < len(args):
				value = args[at+1]
			case strings.HasPrefix(value, "="):
				value = value[1:]
			case !isShort:
				continue
			}
			if value != "" {
				found = property{"the kubeconfig's exec argument " + flag, value}
			}
		}
	}
	return found
}
