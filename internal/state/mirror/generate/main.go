// Command generate writes the mirror's tables from an API server's OpenAPI
// document, which, unlike k8s.io/api, also covers CRDs and APIServices.
// It asks the cluster that KUBECONFIG names: point that at the sandbox.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"time"

	"k8s.io/client-go/rest"

	"github.com/cfy-kube/cfy-kube/auth"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 1 || os.Getenv("KUBECONFIG") == "" {
		return errors.New("usage: KUBECONFIG=<the sandbox's kubeconfig> generate OUTPUT.go")
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	config, err := auth.RESTConfig(ctx, auth.Settings{}, auth.Host{Ambient: true, Getenv: os.Getenv})
	if err != nil {
		return err
	}
	api, err := download(ctx, config)
	if err != nil {
		return err
	}
	source, err := api.source()
	if err != nil {
		return err
	}
	return os.WriteFile(args[0], source, 0o644)
}

func download(ctx context.Context, config *rest.Config) (*document, error) {
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+"/openapi/v2", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("reading the OpenAPI document: %s", response.Status)
	}
	api := &document{}
	if err := json.NewDecoder(response.Body).Decode(api); err != nil {
		return nil, fmt.Errorf("reading the OpenAPI document: %w", err)
	}
	return api, nil
}
